//! Chooses each statement, and makes the assignments.

use super::Generator;
use super::markup::optional;
use super::plan::{Plan, Type};
use super::scope::{Bounded, Company, Place, Variable};
use fastrand::Rng;

const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy)]
pub enum Statement {
    Assign,
    Observe,
    SetIndex,
    LookUp,
    SetFloat,
    Store,
    Burst,
    Copy,
    Walk,
    Atomic,
    Repoint,
    CopyRecord,
    If,
    Loop,
    Switch,
    Labelled,
    Guarded,
    Jump,
    Call,
    Dispatch,
    Publish,
    Shuffle,
    Collective,
}

impl Statement {
    /// Gives a random weight to each kind of statement that the plan allows.
    pub fn mix(rng: &mut Rng, plan: &Plan) -> Vec<Self> {
        use Statement::*;
        let groups: [(bool, &[Self]); 7] = [
            (
                true,
                &[
                    Assign, Observe, SetIndex, LookUp, Store, If, If, Loop, Loop, Switch, Labelled,
                    Guarded, Jump,
                ],
            ),
            (plan.has_floats, &[SetFloat]),
            (
                plan.has_pointers,
                &[Store, Burst, Burst, Copy, Walk, Atomic, Repoint],
            ),
            (plan.has_records, &[Store, CopyRecord, CopyRecord]),
            (plan.functions > 0, &[Call, Call, Dispatch]),
            (plan.has_tile, &[Publish, LookUp]),
            (
                plan.sub_group_size.is_some(),
                &[Shuffle, Shuffle, Shuffle, Loop, Collective],
            ),
        ];
        let mut mix = vec![Assign, Observe];
        if plan.is_careless {
            mix.extend([Guarded; 6]);
        }
        for &statement in groups
            .iter()
            .filter(|group| group.0)
            .flat_map(|group| group.1)
        {
            mix.extend(vec![statement; rng.choice([0, 0, 1, 2, 6]).unwrap()]);
        }
        mix
    }
}

impl Generator {
    /// Makes statements until `budget` is spent.
    pub fn statements(&mut self, place: &Place, budget: usize) -> String {
        self.scope.budget = budget;
        let mut text = String::new();
        while self.scope.budget > 0 {
            text += &self.statement(place);
        }
        text
    }

    pub fn block(&mut self, place: &Place) -> String {
        let len = self.rng.usize(1..=self.scope.budget.clamp(1, 3));
        let mut statements: Vec<_> = (0..len).map(|_| self.statement(place)).collect();
        // Keeping the anchor lane has no other purpose than to allow shuffles.
        if place.company == Company::Anchor && self.chance(60) {
            let shuffle = optional(self.shuffle(place).unwrap());
            statements.insert(self.rng.usize(..=len), shuffle);
        }
        statements.concat()
    }

    fn statement(&mut self, place: &Place) -> String {
        self.scope.budget = self.scope.budget.saturating_sub(1);
        self.scope.cost += place.trips;
        loop {
            let kind = *self.rng.choice(&self.plan.statements).unwrap();
            if let Some(text) = self.try_statement(kind, place) {
                return optional(text);
            }
        }
    }

    /// Makes a statement, unless the place or the scope does not allow that kind.
    fn try_statement(&mut self, kind: Statement, place: &Place) -> Option<String> {
        use Statement::*;
        match kind {
            If | Loop | Switch | Labelled | Guarded
                if place.depth >= MAX_DEPTH || self.scope.budget == 0 =>
            {
                None
            }
            Assign => Some(self.assignment(place)),
            Observe => {
                let variable = self.scope.latest.clone().filter(|_| self.rng.bool());
                Some(match variable {
                    Some(variable) => self.observe(&variable.name, variable.ty),
                    None => {
                        let (value, ty) = (self.value(), Type::any(&mut self.rng));
                        self.observe(&value, ty)
                    }
                })
            }
            SetIndex => {
                let index = self.rng.choice(&self.scope.indices)?.clone();
                Some(self.set_index(&index))
            }
            LookUp => {
                let index = self.rng.choice(&self.scope.indices)?.clone();
                Some(self.look_up(&index))
            }
            SetFloat => self.set_float(),
            Store => self.store(),
            Burst => self.burst(),
            Copy => self.copy(),
            // With an unset pointer or bound, a walk would often run until the time limit.
            Walk if self.plan.is_careless => None,
            Walk => self.walk(),
            Atomic => self.atomic(),
            Repoint => self.repoint(),
            CopyRecord => self.copy_record(),
            If => Some(self.branch(place)),
            Loop => Some(self.repeat(place)),
            Switch => Some(self.switch(place, Self::block)),
            Labelled => Some(self.labelled(place)),
            Guarded => Some(self.guarded(place)),
            Jump => self.jump(place),
            Call => self.any_call(place),
            Dispatch => Some(self.dispatch(place)),
            Publish => self.publish(place),
            Shuffle => self.shuffle(place),
            Collective => self.collective(place),
        }
    }

    /// Chooses a variable that may be given a value which differs between work-items.
    pub fn target(&mut self) -> Variable {
        let varying: Vec<_> = self
            .scope
            .variables
            .iter()
            .filter(|each| !each.is_uniform)
            .collect();
        let variable = self.rng.choice(varying).unwrap().clone();
        self.scope.latest = Some(variable.clone());
        variable
    }

    fn assignment(&mut self, place: &Place) -> String {
        let variable = self.rng.choice(&self.scope.variables).unwrap().clone();
        if variable.is_uniform && place.company == Company::Group {
            return format!("{} = {};\n", variable.name, self.expression(1, true));
        }
        let (value, name) = (self.value(), self.target().name);
        // The new value often keeps the old one, so that no earlier fault is lost.
        match self.rng.u8(..3) {
            0 => format!("{name} = {value};\n"),
            1 => format!("{name} ^= {value};\n"),
            _ => format!("{name} = (ulong){name} + {value};\n"),
        }
    }

    pub fn set_index(&mut self, index: &Bounded) -> String {
        let value = match self.chance(75) {
            true => self.strided(index.bound),
            false => self.index(index.bound, false),
        };
        format!("{} = {value};\n", index.name)
    }

    /// Reads a table that is long enough for `index`. A careless kernel also writes the shared tile.
    pub fn look_up(&mut self, index: &Bounded) -> String {
        let tables: Vec<_> = self
            .scope
            .tables
            .iter()
            .filter(|table| table.bound >= index.bound)
            .collect();
        let table = self.rng.choice(tables).unwrap().name.clone();
        let element = format!("{table}[{}]", index.name);
        match table == "tile" && self.plan.is_careless && self.rng.bool() {
            true => format!("{element} = {};\n", self.leaf(false)),
            false => self.observe(&element, self.plan.element),
        }
    }

    /// Floats are only moved about, so their bits stay exact even if they are NaNs.
    fn set_float(&mut self) -> Option<String> {
        let name = self.rng.choice(&self.scope.floats)?.clone();
        Some(match self.rng.u8(..3) {
            0 => format!("{name} = as_float((uint){});\n", self.value()),
            1 => format!("{name} = (short){};\n", self.value()),
            _ => format!("{} = as_uint({name});\n", self.target().name),
        })
    }
}
