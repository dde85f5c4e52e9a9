//! Makes functions and their calls.

use super::Generator;
use super::markup::optional;
use super::plan::{ARRAY_LEN, Space, Type, UINT};
use super::scope::{Bounded, Company, Named, Place, Scope, Variable};

/// The most statements that one call statement may run, in all trips of the loops around it.
const MAX_COST: usize = 1500;
const MAX_RECURSION: usize = 3;

/// The type of a parameter or of a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar(Type),
    /// A scalar that is the same in the whole group.
    Uniform(Type),
    Pointer(Space),
    Record,
    RecordPointer(Space),
    Pair,
    Tile,
}

impl Shape {
    fn declare(self, name: &str) -> String {
        match self {
            Self::Scalar(ty) | Self::Uniform(ty) => format!("{ty} {name}"),
            Self::Pointer(space) => format!("{space}E *{name}"),
            Self::Record => format!("Record {name}"),
            Self::RecordPointer(space) => format!("{space}Record *{name}"),
            Self::Pair => format!("Pair {name}"),
            Self::Tile => format!("local E *{name}"),
        }
    }
}

#[derive(Clone)]
pub struct Function {
    name: String,
    parameters: Vec<Shape>,
    result: Shape,
    /// The work-items that must call it together.
    company: Company,
    /// Whether it has one more parameter, which bounds the depth of its recursion.
    is_recursive: bool,
    cost: usize,
}

impl Generator {
    pub fn inlining(&mut self) -> &'static str {
        const NO_INLINE: &str = "__attribute__((noinline)) ";
        self.pick(&["", "static ", NO_INLINE, NO_INLINE])
    }

    fn any_parameters(&mut self) -> Vec<Shape> {
        let mut parameters = vec![Shape::Scalar(Type::any(&mut self.rng))];
        parameters.extend(
            self.chance(60)
                .then(|| Shape::Uniform(Type::any(&mut self.rng))),
        );
        if self.plan.is_deep {
            return parameters;
        }
        if self.plan.has_pointers {
            for _ in 0..self.rng.usize(1..=2) {
                parameters.push(Shape::Pointer(*self.rng.choice(&self.plan.spaces).unwrap()));
            }
            parameters.extend(self.chance(20).then_some(Shape::Pair));
        }
        if self.plan.has_records {
            let generic = self.plan.device.has_generic_pointers() && self.rng.bool();
            let space = if generic {
                Space::Generic
            } else {
                Space::Private
            };
            parameters.push(self.pick(&[
                Shape::Record,
                Shape::Record,
                Shape::RecordPointer(space),
            ]));
        }
        parameters.extend((self.plan.has_tile && self.chance(70)).then_some(Shape::Tile));
        parameters
    }

    fn any_signature(&mut self) -> Function {
        let parameters = match self.functions.last().cloned() {
            Some(previous) if self.rng.bool() => previous.parameters,
            _ => self.any_parameters(),
        };
        // A private or generic pointer could lead to the function's own variables.
        let returnable = [
            Shape::Record,
            Shape::Pointer(Space::Global),
            Shape::Pointer(Space::Local),
        ];
        let passed = parameters.iter().find(|shape| returnable.contains(shape));
        let result = match passed {
            Some(&shape) if self.rng.bool() => shape,
            _ => Shape::Scalar(self.pick(&[
                UINT,
                UINT,
                Type {
                    bits: 64,
                    signed: true,
                },
            ])),
        };
        let has_shuffles = self.plan.sub_group_size.is_some();
        let company = match self.rng.u8(..4) {
            _ if self.plan.is_deep => Company::Nobody,
            0 | 1 if has_shuffles || parameters.contains(&Shape::Tile) => Company::Group,
            2 if has_shuffles => Company::Anchor,
            _ => Company::Nobody,
        };
        // A built-in's operands all have one type, so these parameters make a new overload.
        let is_new = match parameters[..] {
            [Shape::Scalar(a), Shape::Uniform(b)] => a != b,
            _ => parameters.len() > 1,
        };
        let is_recursive = self.plan.has_recursion && self.chance(60);
        let mut name = self.rng.choice(&self.plan.built_ins).unwrap().0.to_string();
        let is_taken = self.functions.iter().any(|function| function.name == name);
        if !self.plan.has_overloads || !is_new || is_taken {
            name = format!("f{}", self.functions.len());
        }
        Function {
            name,
            parameters,
            result,
            company,
            is_recursive,
            cost: 0,
        }
    }

    /// Starts a function with what every function can see.
    pub fn open_scope(&mut self) {
        self.scope = Scope::default();
        let bounded = |name: &str, bound| Bounded {
            name: name.into(),
            bound,
        };
        let (plan, scope) = (&self.plan, &mut self.scope);
        scope.tables.push(bounded("table", plan.table_len));
        scope.arrays.push(Named {
            name: "table".into(),
            space: Space::Constant,
        });
        scope.ids.push(bounded("POSITION(0)", plan.range.global[0]));
        if plan.observes_groups {
            scope
                .ids
                .extend(vec![bounded("(int)get_local_id(0)", plan.local()[0]); 2]);
        }
        scope.ids.extend(
            plan.sub_group_size
                .map(|size| bounded("(int)get_sub_group_local_id()", size)),
        );
    }

    /// Declares the function's own variables, of which `count` are integers.
    pub fn declare_variables(&mut self, count: usize) {
        for _ in 0..count {
            let (name, ty) = (self.scope.name("v"), Type::any(&mut self.rng));
            let value = self.leaf(false);
            self.define(format!("{ty} {name}"), value);
            self.scope.variables.push(Variable {
                name,
                ty,
                is_uniform: false,
            });
        }
        if self.plan.has_floats && self.rng.bool() {
            let name = self.scope.name("real");
            self.define(format!("float {name}"), "1.5f".into());
            self.scope.floats.push(name);
        }
        let (name, bound) = (
            self.scope.name("x"),
            self.rng.choice(&self.scope.tables).unwrap().bound,
        );
        let value = if self.rng.bool() {
            "0".into()
        } else {
            self.index(bound, false)
        };
        self.define(format!("int {name}"), value);
        self.scope.indices.push(Bounded { name, bound });
    }

    fn add_parameter(&mut self, shape: Shape) -> String {
        let name = if shape == Shape::Tile {
            "tile".into()
        } else {
            self.scope.name("in")
        };
        let declaration = shape.declare(&name);
        match shape {
            Shape::Scalar(ty) | Shape::Uniform(ty) => {
                let is_uniform = shape == Shape::Uniform(ty);
                self.scope.variables.push(Variable {
                    name,
                    ty,
                    is_uniform,
                });
            }
            Shape::Pointer(space) => self.scope.pointers.push(Named { name, space }),
            Shape::Record => self.add_record(name, Space::Private),
            Shape::RecordPointer(space) => self.add_record(format!("(*{name})"), space),
            Shape::Pair => self.add_pair(name),
            Shape::Tile => self.scope.tables.push(Bounded {
                name,
                bound: self.plan.tile_len,
            }),
        }
        declaration
    }

    /// Writes a function, which may call those before it.
    pub fn function(&mut self) -> String {
        let mut function = self.any_signature();
        self.open_scope();
        self.scope.result = Some(function.result);
        let mut parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|&shape| self.add_parameter(shape))
            .collect();
        parameters.extend(function.is_recursive.then(|| "int depth".into()));
        let place = Place::start(function.company);
        // A function may recur through a partner, which only calls it back.
        let mut partner = function.clone();
        if function.is_recursive && self.chance(30) {
            partner.name = format!("partner{}", self.functions.len());
        }
        let body = if self.plan.is_deep {
            optional(self.dispatch(&place))
        } else {
            self.declare_variables(1);
            if self.plan.points_into(Space::Private) && self.rng.bool() {
                self.declare_array();
                self.declare_pointers();
            }
            self.function_body(&function, &partner, &place)
        };
        let ending = self.observe_variables() + &self.leave();
        let body = format!("{}{body}{ending}", self.scope.declarations);
        let is_overload = self
            .plan
            .built_ins
            .iter()
            .any(|(name, _)| *name == function.name);
        let overloadable = if is_overload {
            "__attribute__((overloadable)) "
        } else {
            ""
        };
        let head = function.result.declare(&function.name);
        let region = if function.company == Company::Anchor {
            "REGION;\n"
        } else {
            ""
        };
        let mut text = format!(
            "{overloadable}{}{head}({}) {{\n{region}uint sum = {};\n{body}}}\n",
            self.inlining(),
            parameters.join(", "),
            self.functions.len(),
        );
        if partner.name != function.name {
            let names = parameters
                .iter()
                .filter_map(|each| each.rsplit([' ', '*']).next());
            let call = format!(
                "{}({})",
                function.name,
                names.collect::<Vec<_>>().join(", ")
            );
            let head = format!(
                "{}({})",
                partner.result.declare(&partner.name),
                parameters.join(", ")
            );
            text = format!("{head};\n{text}{head} {{\nreturn {call};\n}}\n");
        }
        function.cost = (self.scope.cost + 1)
            << if function.is_recursive {
                MAX_RECURSION + 1
            } else {
                0
            };
        self.functions.push(function);
        optional(text)
    }

    fn function_body(&mut self, function: &Function, partner: &Function, place: &Place) -> String {
        let mut body = String::new();
        for _ in 0..self.rng.usize(1..=2) {
            let budget = self.rng.usize(1..=2);
            body += &self.statements(place, budget);
            if function.is_recursive {
                let call = self.call(partner, "depth - 1").unwrap_or_default();
                body += &optional(format!("if (depth > 0) {{\n{call}}}\n"));
            } else if self.rng.bool() {
                body += &optional(self.any_call(place).unwrap_or_default());
            }
        }
        // After the last place that needs company, any work-item may return.
        if function.company == Company::Group && self.rng.bool() {
            body += &self.statements(&Place::start(Company::Nobody), 2);
        }
        body
    }

    /// Makes the result depend on the function's variables.
    pub fn observe_variables(&mut self) -> String {
        let integers = self
            .scope
            .variables
            .iter()
            .map(|each| (each.name.clone(), each.ty));
        let floats = self
            .scope
            .floats
            .iter()
            .map(|name| (format!("as_uint({name})"), UINT));
        let all: Vec<_> = integers.chain(floats).collect();
        all.iter()
            .map(|(name, ty)| optional(self.observe(name, *ty)))
            .collect()
    }

    /// Returns from the function or the kernel.
    pub fn leave(&mut self) -> String {
        match self.scope.result {
            None => "out[item] = sum;\nreturn;\n".into(),
            Some(Shape::Record) => {
                let name = self.argument(Shape::Record).unwrap();
                format!("{name}.first ^= sum;\nreturn {name};\n")
            }
            Some(Shape::Pointer(space)) => {
                let [a, b] = [(); 2].map(|()| self.pointer(space, 0).unwrap());
                format!("{a}[0] ^= sum;\nreturn {b};\n")
            }
            Some(_) => "return sum;\n".into(),
        }
    }

    fn argument(&mut self, shape: Shape) -> Option<String> {
        match shape {
            Shape::Scalar(ty) => Some(format!("({ty}){}", self.value())),
            Shape::Uniform(ty) => Some(format!("({ty}){}", self.leaf(true))),
            Shape::Pointer(space) => self.pointer(space, 1),
            Shape::Record => Some(self.rng.choice(&self.scope.records)?.name.clone()),
            Shape::RecordPointer(space) => Some(format!(
                "&{}",
                self.reachable(|g| &g.scope.records, space)?.name
            )),
            Shape::Pair => self.rng.choice(&self.scope.pairs).cloned(),
            Shape::Tile => self.scope.has_tile().then(|| "tile".into()),
        }
    }

    /// Calls `function` and keeps its result, if the scope has something for each parameter.
    fn call(&mut self, function: &Function, depth: &str) -> Option<String> {
        let arguments = function
            .parameters
            .iter()
            .map(|&shape| self.argument(shape));
        let mut arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        arguments.extend(function.is_recursive.then(|| depth.into()));
        let call = format!("{}({})", function.name, arguments.join(", "));
        Some(match function.result {
            Shape::Record => format!("{} = {call};\n", self.argument(Shape::Record)?),
            Shape::Pointer(space) => {
                match self.scope.pointers.iter().rfind(|each| each.space == space) {
                    // The name of a member could be evaluated before the call or after it.
                    Some(Named { name, .. }) if !name.contains('.') => {
                        format!("{name} = {call};\n")
                    }
                    _ => format!("sum ^= {call}[1];\n"),
                }
            }
            _ => format!("{} = {call};\n", self.target().name),
        })
    }

    /// Calls the function that is `back` places before the newest one.
    fn call_earlier(&mut self, place: &Place, back: usize) -> Option<String> {
        let function = self.functions.iter().rev().nth(back)?.clone();
        let cost = function.cost * place.trips;
        if place.company > function.company || cost > MAX_COST {
            return None;
        }
        let depth = self.leaf(function.company != Company::Nobody);
        let call = self.call(
            &function,
            &format!("(int)((uint){depth} % {})", MAX_RECURSION + 1),
        )?;
        self.scope.cost += cost;
        Some(call)
    }

    pub fn any_call(&mut self, place: &Place) -> Option<String> {
        let back = self.rng.usize(..self.functions.len().clamp(1, 4));
        self.call_earlier(place, back)
    }

    /// Calls the newest function that can be called here, so that few functions go unused.
    pub fn newest_call(&mut self, place: &Place) -> String {
        let call = (0..self.functions.len()).find_map(|back| self.call_earlier(place, back));
        optional(call.unwrap_or_default())
    }

    /// Chooses among calls, so that the tree of calls grows far faster than the work does.
    pub fn dispatch(&mut self, place: &Place) -> String {
        self.switch(place, |this, place| {
            optional(this.any_call(place).unwrap_or_default())
        })
    }

    /// Makes the result depend on two of the arrays and records that the host does not see.
    pub fn observe_memory(&mut self) -> String {
        let arrays = self
            .scope
            .arrays
            .iter()
            .filter(|array| matches!(array.space, Space::Private | Space::Local));
        let mut elements: Vec<_> = arrays
            .map(|array| (format!("{}[i]", array.name), ARRAY_LEN))
            .collect();
        for Named { name, .. } in &self.scope.records {
            elements.push((
                format!("({name}.views.words[i] ^ {name}.first ^ {name}.second)"),
                4,
            ));
        }
        self.rng.shuffle(&mut elements);
        elements.truncate(2);
        let observe = |(element, count): (String, usize)| {
            let statement = self.observe(&element, self.plan.element);
            optional(format!("for (int i = 0; i < {count}; i++) {statement}"))
        };
        elements.into_iter().map(observe).collect()
    }
}
