//! Kernels that are made as text, and whose reference is the host's compiler.
//!
//! A kernel is valid and has one result by construction, unless its plan says that it is careless.
//! These rules keep it so:
//!
//! - Expressions have no side effects, and arithmetic that could overflow is unsigned.
//! - Every array has [`plan::ARRAY_LEN`] elements of one type, and belongs to one work-item. Every
//!   pointer leads to at least [`plan::REACH`] elements of such an array, or of a constant one.
//! - Only pointers to global memory leave the function that made them, except through its calls.
//! - Work-items meet only where [`scope::Company`] says that they are all there.

mod control;
mod cooperation;
mod expressions;
mod functions;
mod kernel;
mod markup;
mod memory;
mod plan;
mod scope;
mod statements;

use crate::devices::Device;
use crate::driver::Driver;
use crate::host;
use crate::launch::{Launch, Memory};
use crate::verdict::{Failure, Fault};
use fastrand::Rng;

/// What the host made of a kernel. A careless kernel has no reference.
type Reference = Option<Result<Memory, Failure>>;

struct Generator {
    rng: Rng,
    plan: plan::Plan,
    /// The functions that have been written, which later ones may call.
    functions: Vec<functions::Function>,
    /// The function that is being written.
    scope: scope::Scope,
}

#[derive(Clone)]
pub struct Case {
    marked: String,
    is_careless: bool,
    pub launch: Launch,
}

impl Case {
    pub fn new(seed: u64, device: Device, is_careless: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut generator = Generator {
            plan: plan::Plan::new(&mut rng, device, is_careless),
            rng,
            functions: Vec::new(),
            scope: scope::Scope::default(),
        };
        let marked = generator.program();
        Self {
            launch: generator.launch(markup::render(&marked)),
            is_careless,
            marked,
        }
    }

    /// Makes the reference in a slower way, which also shows whether the kernel is what it claims.
    pub fn strict_reference(&self, compiler: &host::Compiler) -> Reference {
        match self.is_careless {
            true => compiler
                .check_syntax(&self.launch)
                .err()
                .map(|log| Err(invalid(log))),
            false => Some(compiler.run_strictly(&self.launch).map_err(invalid)),
        }
    }

    pub fn check(&self, driver: &mut Driver, reference: Reference) -> Result<(), Failure> {
        let Some(expected) = reference.transpose()? else {
            // The kernel may do anything to its own memory, or never end, and the driver may say so.
            let outcome = driver.run(&self.launch)?;
            return match outcome.stderr.contains("was stopped after") {
                true => Ok(()),
                false => outcome.accept(|_| true).map(drop),
            };
        };
        let got = driver.run(&self.launch)?.accept(|_| false)?;
        for (index, name) in kernel::RESULTS.iter().enumerate() {
            let (got, expected) = (&got[index], &expected[index]);
            if let Some(at) = got.iter().zip(expected).position(|(a, b)| a != b) {
                let (got, expected) = (got[at], expected[at]);
                let details = format!("byte {at} of `{name}` is {got:#x}, not {expected:#x}");
                return Err(Fault::Difference.with(details));
            }
        }
        Ok(())
    }

    pub fn reduce(self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        let with_text = |marked: &str| {
            let mut case = self.clone();
            (case.marked, case.launch.source) = (marked.into(), markup::render(marked));
            case
        };
        with_text(&markup::reduce(self.marked.clone(), |marked| {
            fails(&with_text(marked))
        }))
    }
}

/// Returns the reference of each case.
pub fn references(cases: &[Case], compiler: &host::Compiler) -> Vec<Reference> {
    let valid = cases.iter().filter(|case| !case.is_careless);
    let launches: Vec<_> = valid.map(|case| &case.launch).collect();
    let Ok(executable) = compiler.compile(&launches) else {
        // Compiling them one by one shows which is at fault.
        return cases
            .iter()
            .map(|case| case.strict_reference(compiler))
            .collect();
    };
    let run = |(number, launch)| executable.run(number, launch).map_err(invalid);
    let mut results = launches.into_iter().enumerate().map(run);
    let reference = |case: &Case| (!case.is_careless).then(|| results.next().unwrap());
    cases.iter().map(reference).collect()
}

fn invalid(details: String) -> Failure {
    Fault::Invalid.with(details)
}
