//! What a case can show after its function.

use softgen_abi::kernel::Tier;
use softgen_compiler::backend::analysis::shapes::Shape;
use softgen_compiler::backend::analysis::suspensions::suspensions;
use softgen_compiler::backend::emit::{access_plans, emit};
use softgen_compiler::backend::ir::{I32, Ty, Value};
use softgen_compiler::backend::program::Program;
use softgen_compiler::backend::unit::Unit;
use softgen_compiler::llvm::{Context, Module};

pub fn show(unit: Unit, names: &[String]) -> Result<String, String> {
    match names {
        [only] if only == "ladder" => ladders(unit),
        [only] if only == "poison" => poison(unit),
        _ => names.iter().map(|name| report(&unit, name)).collect(),
    }
}

/// Prints the plan of each access, and has LLVM verify the code that is emitted for those plans.
/// It finishes the unit, so a case can show no other report with it.
fn ladders(unit: Unit) -> Result<String, String> {
    let surfaces = unit.surfaces;
    let target = unit.target;
    let program = Program::without_calls(unit.finish()?).map_err(|error| error.to_string())?;
    let assembly = emit(&program, surfaces, &[], target, Tier::Full)
        .assembly
        .to_string();
    Module::parse_text(&Context::new(), &assembly)
        .and_then(|module| module.verify())
        .map_err(|error| format!("{error}\n{assembly}"))?;
    Ok(access_plans(program.kernel(), surfaces, target, Tier::Full))
}

/// Prints the lines of the emitted code that are poison once LLVM has folded its constants. Those
/// that fill a SIMD vector lane by lane do not count. This report finishes the unit too.
fn poison(unit: Unit) -> Result<String, String> {
    let (surfaces, target) = (unit.surfaces, unit.target);
    let program = Program::without_calls(unit.finish()?).map_err(|error| error.to_string())?;
    let assembly = emit(&program, surfaces, &[], target, Tier::Full)
        .assembly
        .to_string();
    let folded = Module::parse_text(&Context::new(), &assembly).and_then(|mut module| {
        module.run_pipeline("function(mem2reg,early-cse)", None)?;
        Ok(module.print())
    });
    let folded = folded.map_err(|error| error.to_string())?;
    let fills_vector =
        |line: &str| line.contains("insertelement") || line.contains("shufflevector");
    let lines = folded
        .lines()
        .filter(|line| line.contains("poison") && !fills_vector(line));
    Ok(lines.map(|line| format!("{line}\n")).collect())
}

fn report(unit: &Unit, name: &str) -> Result<String, String> {
    let f = unit.function();
    let cfg = unit.cfg();
    let name_of = f.namer(&cfg);
    let values = cfg.order.iter().flat_map(|&block| f[block].defs());
    let values = values.filter(|&value| f[value].ty != Ty::Void);
    let list = |values: &[Value]| {
        values
            .iter()
            .map(|&value| name_of(value))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let lines: Vec<String> = match name {
        "shapes" => values
            .map(|value| format!("{} {:?}", name_of(value), unit.shapes()[value]))
            .collect(),
        "guesses" => values
            .filter(|&value| unit.shapes()[value] == Shape::Varying && f[value].ty == I32)
            .map(|value| {
                format!(
                    "{} {:?}",
                    name_of(value),
                    unit.guesses().of(&unit.shapes(), value)
                )
            })
            .collect(),
        "ranges" => values
            .filter(|&value| f[value].ty == I32)
            .map(|value| {
                let range = unit.ranges()[value];
                format!("{} {}..={}", name_of(value), range.low, range.high)
            })
            .collect(),
        "suspensions" => suspensions(f, &cfg)
            .iter()
            .map(|each| {
                let block = cfg.position(each.block);
                format!(
                    "b{block} saves [{}] restores [{}]",
                    list(&each.saved),
                    list(&each.restored)
                )
            })
            .collect(),
        "private" => vec![format!("{:?}", unit.private)],
        "lanes" => vec![format!("{} lanes", unit.lanes())],
        _ => return Err(format!("no report is called `{name}`")),
    };
    Ok(lines.into_iter().map(|line| line + "\n").collect())
}
