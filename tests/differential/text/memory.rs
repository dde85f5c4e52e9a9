//! Makes pointers, and the expressions and statements that read, write and copy memory.

use super::Generator;
use super::markup::optional;
use super::plan::{ARRAY_LEN, REACH, Space, Type, UINT};
use super::scope::Named;

/// The members of a union that are arrays, with their lengths.
const VIEWS: [(&str, usize); 4] = [("longs", 2), ("words", 4), ("shorts", 8), ("bytes", 16)];

/// Whether a pointer into `from` converts to a pointer into `to`.
pub fn converts(from: Space, to: Space) -> bool {
    from == to || to == Space::Generic && from != Space::Constant
}

impl Generator {
    /// Chooses from `list` something that a pointer into `space` can be made from.
    pub fn reachable(&mut self, list: fn(&Self) -> &Vec<Named>, space: Space) -> Option<Named> {
        let fitting = list(self).iter().filter(|each| converts(each.space, space));
        let fitting: Vec<_> = fitting.cloned().collect();
        self.rng.choice(fitting)
    }

    /// A pointer into `space`, if the function can reach any array there.
    pub fn pointer(&mut self, space: Space, depth: usize) -> Option<String> {
        let cast = format!("({space}E *)");
        if self.slips() && self.chance(40) {
            return Some(match self.rng.bool() {
                true => format!("({cast}(uintptr_t){})", self.value()),
                false => format!("({} + (int){})", self.pointer(space, 0)?, self.value()),
            });
        }
        let named = |found: Named, suffix: &str| match found.space == space {
            true => format!("{}{suffix}", found.name),
            false => format!("({cast}{}{suffix})", found.name),
        };
        let composite = match self.rng.u8(..12) {
            0..4 => self
                .reachable(|g| &g.scope.pointer_tables, space)
                .map(|table| {
                    let index = self.varying_index(2);
                    named(table, &format!("[{index}]"))
                }),
            4..7 => self
                .reachable(|g| &g.scope.pointers, space)
                .map(|found| named(found, "")),
            7 if depth > 0 => {
                let (a, b) = (
                    self.pointer(space, depth - 1)?,
                    self.pointer(space, depth - 1)?,
                );
                Some(format!("CHOSEN({} ? {a} : {b})", self.condition(false)))
            }
            8 if depth > 0 => self.disguised_pointer(space, depth - 1),
            _ => None,
        };
        let array = self
            .reachable(|g| &g.scope.arrays, space)
            .map(|found| named(found, ""));
        let array = array.map(|array| match self.rng.bool() {
            true => array,
            false => format!("({array} + {})", self.index(ARRAY_LEN - REACH + 1, false)),
        });
        let held = self
            .reachable(|g| &g.scope.pointers, space)
            .map(|found| named(found, ""));
        composite.or(array).or(held)
    }

    /// An index that the compiler is unlikely to know.
    fn varying_index(&mut self, bound: usize) -> String {
        let uniform = self.chance(25);
        format!("(uint){} % {bound}", self.leaf(uniform))
    }

    /// A pointer that has been through an integer or through the generic address space.
    fn disguised_pointer(&mut self, space: Space, depth: usize) -> Option<String> {
        let plain = self.pointer(space, depth)?;
        let is_named = matches!(space, Space::Private | Space::Global | Space::Local);
        if is_named && self.plan.device.has_generic_pointers() && self.chance(60) {
            let generic = self.pointer(Space::Generic, depth)?;
            let converted = format!("to_{}((E *){generic})", space.to_string().trim());
            return Some(format!("CHOSEN({converted} ? {converted} : {plain})"));
        }
        let zero = self.scope.zero.unwrap_or("0");
        Some(format!("(({space}E *)((uintptr_t){plain} + {zero}))"))
    }

    /// A pointer into one of the kernel's address spaces, and that space.
    fn any_pointer(&mut self, writes: bool) -> Option<(String, Space)> {
        let space = *self.rng.choice(&self.plan.spaces)?;
        let fallback = self.pick(&[Space::Global, Space::Private]);
        [space, fallback]
            .into_iter()
            .filter(|&space| !writes || space != Space::Constant)
            .find_map(|space| Some((self.pointer(space, 1)?, space)))
    }

    /// An integer in memory that belongs to the work-item.
    fn location(&mut self, writes: bool) -> Option<String> {
        if self.chance(60)
            && let Some(record) = self.rng.choice(&self.scope.records).cloned()
        {
            let (view, len) = self.pick(&VIEWS);
            let member = match self.rng.u8(..8) {
                0..3 => self.pick(&["first", "second"]).into(),
                3 => format!("views.vector.s{}", self.rng.u8(..4)),
                4 => format!("link[{}]", self.index(REACH, false)),
                _ => format!("views.{view}[{}]", self.index(len, false)),
            };
            return Some(format!("{}.{member}", record.name));
        }
        let (pointer, space) = self.any_pointer(writes)?;
        let element = self.plan.element;
        Some(match self.rng.u8(..8) {
            0 => {
                let index = self.index(REACH * element.bits / 8, false);
                format!(
                    "(({space}{} *){pointer})[{index}]",
                    self.pick(&["char", "uchar"])
                )
            }
            1 => {
                let other = Type {
                    signed: !element.signed,
                    ..element
                };
                format!(
                    "(({space}{other} *){pointer})[{}]",
                    self.index(REACH, false)
                )
            }
            _ => format!("{pointer}[{}]", self.index(REACH, false)),
        })
    }

    /// An expression that reads memory.
    pub fn load(&mut self, uniform: bool) -> String {
        let own = match self.rng.u8(..12) {
            _ if uniform => None,
            0..7 => self.location(false),
            7 => self.any_pointer(false).map(|(pointer, _)| {
                let width = self.pick(&[2, 4]);
                format!("vload{width}(0, {pointer}).s{}", self.rng.u8(..width))
            }),
            8 => self.any_pointer(false).and_then(|(pointer, space)| {
                Some(format!("({pointer} == {})", self.pointer(space, 0)?))
            }),
            _ => None,
        };
        own.unwrap_or_else(|| {
            let table = self.rng.choice(&self.scope.tables).unwrap().clone();
            format!("{}[{}]", table.name, self.index(table.bound, uniform))
        })
    }

    pub fn store(&mut self) -> Option<String> {
        Some(format!("{} = {};\n", self.location(true)?, self.value()))
    }

    /// Reads and writes neighbouring elements through a few names, which may lead to one array.
    pub fn burst(&mut self) -> Option<String> {
        let mut text = String::new();
        let mut names = Vec::new();
        for _ in 0..self.rng.usize(2..=3) {
            let (mut pointer, space) = self.any_pointer(false)?;
            let array = self.reachable(|g| &g.scope.arrays, space);
            if let Some(array) = array.filter(|_| self.chance(40)) {
                pointer = array.name;
            } else if pointer.contains(['[', '?']) {
                let name = self.scope.name("p");
                self.scope.declare(format!("{space}E *{name}"));
                text += &format!("{name} = {pointer};\n");
                pointer = name;
            }
            let writes = space != Space::Constant && self.rng.bool();
            names.push((pointer, writes, self.rng.usize(..REACH)));
        }
        for _ in 0..self.rng.usize(3..=6) {
            let chosen = self.rng.usize(..names.len());
            let (pointer, writes, next) = &mut names[chosen];
            let element = format!("{pointer}[{next}]");
            *next = (*next + 1) % REACH;
            text += &optional(match *writes && self.chance(85) {
                true => format!("{element} = {};\n", self.leaf(false)),
                false => self.observe(&element, UINT),
            });
        }
        Some(text)
    }

    /// Copies between two arrays, which may overlap, as vectors, elements or bytes.
    pub fn copy(&mut self) -> Option<String> {
        let ((to, to_space), (from, from_space)) =
            (self.any_pointer(true)?, self.any_pointer(false)?);
        if self.rng.bool() {
            let (width, change) = (self.pick(&[2, 4]), self.pick(&["", "~"]));
            let [i, j] = [(); 2].map(|()| self.index(REACH / width, false));
            return Some(format!(
                "vstore{width}({change}vload{width}({i}, {from}), {j}, {to});\n"
            ));
        }
        let (unit, most) =
            self.pick(&[("E", REACH), ("uchar", REACH * self.plan.element.bits / 8)]);
        let count = match self.rng.bool() {
            true => most.to_string(),
            false => self.varying_index(most + 1),
        };
        Some(self.copy_loop(unit, (&to, to_space), (&from, from_space), &count))
    }

    fn copy_loop(
        &mut self,
        unit: &str,
        to: (&str, Space),
        from: (&str, Space),
        count: &str,
    ) -> String {
        let ((to, to_space), (from, from_space)) = (to, from);
        let [target, source, i] = ["to", "from", "i"].map(|prefix| self.scope.name(prefix));
        self.scope.declare(format!("{to_space}{unit} *{target}"));
        self.scope.declare(format!("{from_space}{unit} *{source}"));
        self.scope.declare(format!("uint {i}"));
        format!(
            "{target} = ({to_space}{unit} *){to}, {source} = ({from_space}{unit} *){from};\n\
             for ({i} = 0; {i} < {count}; {i}++) {target}[{i}] = {source}[{i}];\n"
        )
    }

    /// Moves a pointer along an array, and compares and subtracts it.
    pub fn walk(&mut self) -> Option<String> {
        let (start, space) = self.any_pointer(false)?;
        let [first, at] = ["first", "at"].map(|prefix| self.scope.name(prefix));
        self.scope.declare(format!("{space}E *{first}, *{at}"));
        let (count, test) = (self.varying_index(REACH + 1), self.pick(&["<", "!="]));
        let mut body = optional(self.observe(&format!("*{at}"), self.plan.element));
        if space != Space::Constant && self.rng.bool() {
            body += &optional(format!("*{at} = {};\n", self.value()));
        }
        if self.rng.bool() {
            body += &optional(format!("if ({}) break;\n", self.condition(false)));
        }
        Some(format!(
            "{first} = {start};\n\
             for ({at} = {first}; {at} {test} {first} + {count}; {at}++) {{\n{body}}}\n\
             sum += {at} - {first};\n"
        ))
    }

    /// An atomic operation on the work-item's own array, which plain accesses must not pass.
    pub fn atomic(&mut self) -> Option<String> {
        let space = self.pick(&[Space::Global, Space::Local]);
        let pointer = self
            .pointer(space, 1)
            .filter(|_| self.plan.element.bits == 32)?;
        let (index, value) = (self.index(REACH, false), self.value());
        let (operation, name) = (self.pick(&["add", "or", "xchg"]), self.target().name);
        Some(format!(
            "{name} = atomic_{operation}(({space}uint *){pointer} + {index}, (uint){value});\n"
        ))
    }

    /// Makes a pointer variable, a member or an entry of a table point somewhere else.
    pub fn repoint(&mut self) -> Option<String> {
        let mut target = self.rng.choice(&self.scope.pointers).cloned();
        if self.rng.bool()
            && let Some(mut table) = self.rng.choice(&self.scope.pointer_tables).cloned()
        {
            table.name += &format!("[{}]", self.index(2, false));
            target = Some(table);
        }
        let Named { name, space } = target?;
        Some(format!("{name} = {};\n", self.pointer(space, 1)?))
    }

    /// Copies a struct or a union, as a whole or byte by byte.
    pub fn copy_record(&mut self) -> Option<String> {
        let to = self.rng.choice(&self.scope.records)?.clone();
        let from = self.rng.choice(&self.scope.records)?.clone();
        Some(match self.rng.u8(..8) {
            0 | 1 => format!("{}.views = {}.views;\n", to.name, from.name),
            2 => {
                let (target, source) = (format!("&{}", to.name), format!("&{}", from.name));
                self.copy_loop(
                    "uchar",
                    (&target, to.space),
                    (&source, from.space),
                    "sizeof(Record)",
                )
            }
            3 => format!(
                "{0} = {1} ? {2} : {0};\n",
                to.name,
                self.condition(false),
                from.name
            ),
            _ => format!("{} = {};\n", to.name, from.name),
        })
    }

    /// A list of first values for an array.
    fn elements(&mut self) -> String {
        let count = self.pick(&[1, 3, ARRAY_LEN]);
        let values: Vec<_> = (0..count)
            .map(|_| format!("(E){}", self.leaf(false)))
            .collect();
        format!("{{{}}}", values.join(", "))
    }

    pub fn declare_array(&mut self) {
        let (name, elements) = (self.scope.name("a"), self.elements());
        self.define(format!("E {name}[{ARRAY_LEN}]"), elements);
        self.scope.arrays.push(Named {
            name,
            space: Space::Private,
        });
    }

    pub fn declare_record(&mut self) {
        let Some(link) = self.pointer(Space::Global, 0) else {
            return;
        };
        let name = self.scope.name("r");
        let ([first, second], elements) = (self.plan.fields, self.elements());
        let [a, b, c] = [(); 3].map(|()| self.leaf(false));
        let views = format!("{{{{(ulong){c} * 0x0123456789abcdefUL, 0xfedcba9876543210UL}}}}");
        let members = format!("{{({first}){a}, {elements}, ({second}){b}, {link}, {views}}}");
        if self.chance(75) {
            self.define(format!("Record {name}"), members);
            return self.add_record(name, Space::Private);
        }
        self.define(
            format!("Record {name}[2]"),
            format!("{{{members},\n{members}}}"),
        );
        let id = self.rng.choice(&self.scope.ids).unwrap().name.clone();
        for index in ["1".into(), format!("{id} & 1")] {
            self.add_record(format!("{name}[{index}]"), Space::Private);
        }
    }

    /// Makes a `Record` and its members available.
    pub fn add_record(&mut self, name: String, space: Space) {
        let member = |member, space| Named {
            name: format!("{name}.{member}"),
            space,
        };
        self.scope.arrays.push(member("array", space));
        self.scope.pointers.push(member("link", Space::Global));
        self.scope.records.push(Named { name, space });
    }

    /// Makes a `Pair` and its members available.
    pub fn add_pair(&mut self, name: String) {
        for (member, space) in ["left", "right"].into_iter().zip(self.plan.pair) {
            let name = format!("{name}.{member}");
            self.scope.pointers.push(Named { name, space });
        }
        self.scope.pairs.push(name);
    }

    /// Declares a pointer, a table of two, or a `Pair`.
    pub fn declare_pointers(&mut self) -> Option<()> {
        let space = *self.rng.choice(&self.plan.spaces)?;
        let (a, b) = (self.pointer(space, 0)?, self.pointer(space, 0)?);
        match self.rng.u8(..5) {
            0 => {
                let name = self.scope.name("p");
                self.define(format!("{space}E *{name}"), a);
                self.scope.pointers.push(Named { name, space });
            }
            1 => {
                let [left, right] = self.plan.pair;
                let members = format!(
                    "{{{}, {}}}",
                    self.pointer(left, 0)?,
                    self.pointer(right, 0)?
                );
                let name = self.scope.name("pair");
                self.define(format!("Pair {name}"), members);
                self.add_pair(name);
            }
            _ => {
                let name = self.scope.name("t");
                self.define(format!("{space}E *{name}[2]"), format!("{{{a}, {b}}}"));
                self.scope.pointer_tables.push(Named { name, space });
            }
        }
        Some(())
    }
}
