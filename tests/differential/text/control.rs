//! Makes branches, loops and jumps, and keeps track of which work-items stay together in them.

use super::Generator;
use super::markup::optional;
use super::plan::INT;
use super::scope::{Bounded, Company, Jump, Place, Variable};

const MAX_TRIPS: usize = 4;

impl Generator {
    /// A place inside `outer`, which perhaps only some of its work-items reach.
    fn inside(&mut self, outer: &Place) -> Place {
        let has_shuffles = self.plan.sub_group_size.is_some();
        let company = match outer.company {
            Company::Group if self.chance(30) => Company::Group,
            Company::Group | Company::Anchor if has_shuffles && self.chance(75) => Company::Anchor,
            _ => Company::Nobody,
        };
        Place {
            company,
            depth: outer.depth + 1,
            ..outer.clone()
        }
    }

    /// A condition that holds for all the work-items that `company` needs.
    fn entry_condition(&mut self, company: Company) -> String {
        let uniform = company == Company::Group || self.chance(20);
        let condition = self.condition(uniform);
        match company == Company::Anchor && !uniform {
            true => format!(
                "({condition} | (get_sub_group_local_id() == {}))",
                self.plan.anchor
            ),
            false => condition,
        }
    }

    /// Tells the reference that the lanes which part in `text` join again after it.
    pub fn region(company: Company, text: String) -> String {
        match company {
            Company::Anchor => format!("{{\nREGION;\n{text}}}\n"),
            Company::Group | Company::Nobody => text,
        }
    }

    pub fn branch(&mut self, outer: &Place) -> String {
        let mut place = self.inside(outer);
        let company = place.company;
        let mut text = format!(
            "if ({}) {{\n{}}}",
            self.entry_condition(company),
            self.block(&place)
        );
        if company == Company::Anchor {
            place.company = Company::Nobody;
        }
        if self.rng.bool() {
            text += &optional(format!(" else {{\n{}}}", self.block(&place)));
        }
        Self::region(company, text + "\n")
    }

    pub fn repeat(&mut self, outer: &Place) -> String {
        let mut place = self.inside(outer);
        let company = place.company;
        place.trips *= MAX_TRIPS;
        place
            .jumps
            .retain(|(jump, _)| !matches!(jump, Jump::Break | Jump::Continue));
        place
            .jumps
            .extend([(Jump::Break, company), (Jump::Continue, company)]);
        let uniform = company == Company::Group || self.chance(20);
        let depth = self.pick(&[0, 0, 1]);
        let mut bound = format!("(uint){}", self.expression(depth, uniform));
        bound = match company {
            _ if self.chance(10) => MAX_TRIPS.to_string(),
            Company::Anchor => {
                let distance = format!("(get_sub_group_local_id() ^ {})", self.plan.anchor);
                format!("{MAX_TRIPS} - (int)({distance} * ({bound} | 1) % {MAX_TRIPS})")
            }
            _ => format!("(int)({bound} % {})", MAX_TRIPS + 1),
        };
        let i = self.scope.name("i");
        self.scope.declare(format!("int {i}"));
        let is_uniform = company == Company::Group;
        self.scope.counters.push(Variable {
            name: i.clone(),
            ty: INT,
            is_uniform,
        });
        let body = Self::region(company, self.block(&place));
        self.scope.counters.pop();
        let text = match self.rng.bool() {
            true => format!("for ({i} = 0; {i} < {bound}; {i}++) {{\n{body}}}\n"),
            false => format!("{i} = 0;\ndo {{\n{body}}} while (++{i} < {bound});\n"),
        };
        let mut text = Self::region(company, text);
        // Each work-item must keep the value from its own last trip.
        if let Some(Variable { name, ty, .. }) =
            self.scope.latest.clone().filter(|_| self.rng.bool())
        {
            text += &optional(self.observe(&name, ty));
        }
        text
    }

    /// A `switch` whose cases `case` makes. They fall through, unless the plan is deep.
    pub fn switch(
        &mut self,
        outer: &Place,
        mut case: impl FnMut(&mut Self, &Place) -> String,
    ) -> String {
        let mut place = self.inside(outer);
        if place.company == Company::Anchor {
            place.company = Company::Nobody;
        }
        place.jumps.retain(|&(jump, _)| jump != Jump::Break);
        let choice = self.expression(1, place.company == Company::Group);
        let mut text = format!("switch ((uint){choice} % 3) {{\n");
        let before = self.scope.cost;
        let mut dearest = before;
        for label in ["case 0", "case 1", "default"] {
            text += &format!("{label}:;\n{}", case(self, &place));
            dearest = dearest.max(self.scope.cost);
            if self.plan.is_deep || self.chance(70) {
                text += "break;\n";
                self.scope.cost = before;
            }
        }
        self.scope.cost = dearest;
        text + "}\n"
    }

    /// A block with a label at its end.
    pub fn labelled(&mut self, outer: &Place) -> String {
        let (mut place, label) = (self.inside(outer), self.scope.number());
        place.jumps.push((Jump::Goto(label), place.company));
        let text = format!("{}{}end{label}:;\n", self.block(&place), self.block(&place));
        Self::region(place.company, text)
    }

    /// Sets an index only if a condition holds, and later uses it only if the condition held.
    pub fn guarded(&mut self, outer: &Place) -> String {
        let place = Place {
            company: Company::Nobody,
            depth: outer.depth + 1,
            ..outer.clone()
        };
        let bound = self.rng.choice(&self.scope.tables).unwrap().bound;
        let (flag, name) = (self.scope.name("is_set"), self.scope.name("x"));
        self.scope.declare(format!("int {flag}, {name}"));
        let index = Bounded { name, bound };
        let uniform = self.chance(50);
        let (condition, setting) = (self.condition(uniform), self.set_index(&index));
        self.scope.indices.push(index.clone());
        let [first, second] = [(); 2].map(|()| self.block(&place));
        self.scope.indices.pop();
        let between = if self.rng.bool() {
            self.block(&Place {
                depth: place.depth,
                ..outer.clone()
            })
        } else {
            String::new()
        };
        let test = if self.plan.is_careless && self.chance(70) {
            "1"
        } else {
            &flag
        };
        format!(
            "{flag} = {condition};\nif ({flag}) {{\n{setting}{first}}}\n{between}if ({test}) {{\n{}{second}}}\n",
            self.look_up(&index)
        )
    }

    /// A conditional jump that takes away none of the work-items that its target needs.
    pub fn jump(&mut self, place: &Place) -> Option<String> {
        let is_allowed =
            |&&(_, needed): &&(Jump, Company)| needed != Company::Group || place.company == needed;
        let allowed: Vec<_> = place.jumps.iter().filter(is_allowed).collect();
        let &(jump, needed) = self.rng.choice(allowed)?;
        if place.depth == 0 && self.chance(60) {
            return None;
        }
        let mut condition = self.condition(needed == Company::Group);
        if needed == Company::Anchor {
            condition = format!(
                "{condition} & (get_sub_group_local_id() != {})",
                self.plan.anchor
            );
        }
        let statement = match jump {
            Jump::Break => "break;\n".into(),
            Jump::Continue => "continue;\n".into(),
            Jump::Goto(label) => format!("goto end{label};\n"),
            Jump::Return => self.leave(),
        };
        Some(format!("if ({condition}) {{\n{statement}}}\n"))
    }
}
