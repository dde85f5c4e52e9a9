//! What the function that is being written has declared, and what is allowed at a place in it.

use super::Generator;
use super::markup::optional;
use super::plan::{Space, Type};

/// The work-items that are sure to reach a place together. Later cases promise less.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Company {
    /// The whole work-group. Only here may a barrier stand or a uniform variable change.
    Group,
    /// The anchor lane of each sub-group, so a shuffle may read from that lane.
    Anchor,
    Nobody,
}

#[derive(Clone)]
pub struct Place {
    pub company: Company,
    pub depth: usize,
    /// How often the place can be reached in one call of its function.
    pub trips: usize,
    /// The statements that leave the place, each with the company that its target needs.
    pub jumps: Vec<(Jump, Company)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    Goto(usize),
    Return,
}

impl Place {
    pub fn start(company: Company) -> Self {
        Self {
            company,
            depth: 0,
            trips: 1,
            jumps: vec![(Jump::Return, company)],
        }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_uniform: bool,
}

/// Something with a name that lies in an address space or points into one.
#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub space: Space,
}

/// An `int` from 0 up to a bound, or an array with that many elements which is only looked up in.
#[derive(Clone)]
pub struct Bounded {
    pub name: String,
    pub bound: usize,
}

#[derive(Default)]
pub struct Scope {
    /// All variables are declared first, because C++ allows no jump past a declaration.
    pub declarations: String,
    pub variables: Vec<Variable>,
    /// The variable that was assigned last, which is the likeliest to be read.
    pub latest: Option<Variable>,
    /// The counters of the loops around the place, which only their loops assign.
    pub counters: Vec<Variable>,
    pub floats: Vec<String>,
    /// The indices that may be assigned.
    pub indices: Vec<Bounded>,
    /// The ids of the work-item.
    pub ids: Vec<Bounded>,
    pub tables: Vec<Bounded>,
    pub arrays: Vec<Named>,
    pub pointers: Vec<Named>,
    /// Arrays of two pointers.
    pub pointer_tables: Vec<Named>,
    pub records: Vec<Named>,
    pub pairs: Vec<String>,
    /// The name of a uniform 0 that the compiler cannot see through.
    pub zero: Option<&'static str>,
    /// The type that the function returns. A kernel has none.
    pub result: Option<super::functions::Shape>,
    /// The number of statements that are still to be made.
    pub budget: usize,
    /// An upper estimate of the statements that one call runs.
    pub cost: usize,
    names: usize,
}

impl Scope {
    pub fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    pub fn name(&mut self, prefix: &str) -> String {
        format!("{prefix}{}", self.number())
    }

    pub fn declare(&mut self, declaration: String) {
        self.declarations += &optional(declaration + ";\n");
    }

    pub fn has_tile(&self) -> bool {
        self.tables.iter().any(|table| table.name == "tile")
    }
}

impl Generator {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Whether to make a mistake here.
    pub fn slips(&mut self) -> bool {
        self.plan.is_careless && self.chance(25)
    }

    /// Declares a variable with its first value, which a careless kernel may leave out.
    pub fn define(&mut self, declarator: String, value: String) {
        match self.slips() {
            true => self.scope.declare(declarator),
            false => self.scope.declare(format!("{declarator} = {value}")),
        }
    }
}
