//! Seeded arithmetic on a work-item's own vectors. In code for one lane, the compiler puts the elements
//! together again, across swizzles, branches and loops.

use crate::common::*;
use fastrand::Rng;

/// A run of this many seeds is quick. `VECTOR_SEEDS` in the environment asks for more.
const SEEDS: u64 = 24;
const ITEMS: usize = 9;
const VARIABLES: usize = 3;

type State = [Vec<u32>; VARIABLES];
/// Some source text, and what it does to the variables of the work-item with a given id.
type Code<T> = (String, Box<dyn Fn(&mut State, usize) -> T>);

struct Generator {
    random: Rng,
    /// The type of the vectors, which is unsigned.
    name: String,
    length: usize,
    greatest: u32,
}

impl Generator {
    fn leaf(&mut self) -> Code<Vec<u32>> {
        let (variable, length) = (self.random.usize(..VARIABLES), self.length);
        let picks: Vec<usize> = match self.random.u8(..6) {
            0 => (0..length).map(|_| self.random.usize(..length)).collect(),
            1 => vec![self.random.usize(..length); length],
            2 => (0..length).rev().collect(),
            3 => {
                let values: Vec<u32> = (0..length).map(|_| self.random.u32(..5)).collect();
                let list: Vec<String> = values.iter().map(u32::to_string).collect();
                let text = format!("({})({})", self.name, list.join(", "));
                return (text, Box::new(move |_, _| values.clone()));
            }
            _ => (0..length).collect(),
        };
        let digits: String = picks.iter().map(|at| format!("{at:x}")).collect();
        let read =
            move |state: &mut State, _| picks.iter().map(|&at| state[variable][at]).collect();
        (format!("v{variable}.s{digits}"), Box::new(read))
    }

    fn expression(&mut self, depth: u32) -> Code<Vec<u32>> {
        type Operation = fn(u32, u32, u32) -> u32;
        const OPERATIONS: [(&str, Operation); 9] = [
            ("(A + B)", |a, b, _| a.wrapping_add(b)),
            ("(A - B)", |a, b, _| a.wrapping_sub(b)),
            ("(A * B)", |a, b, _| a.wrapping_mul(b)),
            ("(A ^ B)", |a, b, _| a ^ b),
            ("(A >> B)", |a, b, greatest| {
                a >> (b % greatest.count_ones())
            }),
            ("(A / (B | (T)1))", |a, b, _| a / (b | 1)),
            ("min(A, B)", |a, b, _| a.min(b)),
            ("add_sat(A, B)", |a, b, greatest| {
                a.saturating_add(b).min(greatest)
            }),
            ("select(A, ~B, A < B)", |a, b, _| if a < b { !b } else { a }),
        ];
        if depth == 0 || self.random.u8(..4) == 0 {
            return self.leaf();
        }
        let (form, operation) = OPERATIONS[self.random.usize(..OPERATIONS.len())];
        let [(a_text, a), (b_text, b)] = [(); 2].map(|()| self.expression(depth - 1));
        let greatest = self.greatest;
        let compute = move |state: &mut State, id| {
            let pairs = a(state, id).into_iter().zip(b(state, id));
            pairs
                .map(|(a, b)| operation(a, b, greatest) & greatest)
                .collect()
        };
        let text = form
            .replace('T', &self.name)
            .replace('A', &a_text)
            .replace('B', &b_text);
        (text, Box::new(compute))
    }

    fn statement(&mut self, depth: u32) -> Code<()> {
        let (variable, place) = (
            self.random.usize(..VARIABLES),
            self.random.usize(..self.length),
        );
        let kind = self.random.u8(..if depth == 0 { 4 } else { 6 });
        if kind >= 4 {
            let (text, body) = self.block(depth - 1);
            let (head, turns): (_, fn(usize) -> usize) = match kind {
                4 => ("if (id % 2)", |id| id % 2),
                _ => ("for (int i = 0; i < id % 4; i++)", |id| id % 4),
            };
            let repeat = move |state: &mut State, id| (0..turns(id)).for_each(|_| body(state, id));
            return (format!("{head} {{ {text} }}"), Box::new(repeat));
        }
        let (text, value) = self.expression(2);
        match kind {
            0 => (
                format!("v{variable}.s{place:x} = ({text}).s0;"),
                Box::new(move |state, id| state[variable][place] = value(state, id)[0]),
            ),
            _ => (
                format!("v{variable} = {text};"),
                Box::new(move |state, id| state[variable] = value(state, id)),
            ),
        }
    }

    fn block(&mut self, depth: u32) -> Code<()> {
        let (texts, steps): (Vec<_>, Vec<_>) = (0..3).map(|_| self.statement(depth)).unzip();
        let run = move |state: &mut State, id| steps.iter().for_each(|step| step(state, id));
        (texts.join("\n"), Box::new(run))
    }
}

fn check(gpu: &Gpu, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let (element, size) = [("uchar", 1), ("ushort", 2), ("uint", 4)][random.usize(..3)];
    let length = [2, 3, 4, 8, 16][random.usize(..5)];
    let input: Vec<u8> = (0..ITEMS * VARIABLES * length * size)
        .map(|_| random.u8(..))
        .collect();
    let name = format!("{element}{length}");
    let (body, run) = Generator {
        random,
        name: name.clone(),
        length,
        greatest: u32::MAX >> (32 - 8 * size),
    }
    .block(2);
    let each =
        |text: &str| String::from_iter((0..VARIABLES).map(|at| text.replace('#', &at.to_string())));
    let source = format!(
        "kernel void k(global {element} *p) {{ int id = get_global_id(0);\n{}\n{body}\n{} }}",
        each(&format!(
            "{name} v# = vload{length}(id * {VARIABLES} + #, p);"
        )),
        each(&format!("vstore{length}(v#, id * {VARIABLES} + #, p);")),
    );
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |high, &low| high << 8 | u32::from(low))
    };
    let numbers = |bytes: &[u8]| Vec::from_iter(bytes.chunks(size).map(number));
    let mut expected = Vec::new();
    for (id, own) in numbers(&input).chunks(VARIABLES * length).enumerate() {
        let mut state = std::array::from_fn(|at| own[at * length..][..length].to_vec());
        run(&mut state, id);
        expected.extend(state.concat());
    }
    let buffer = gpu.buffer(&input);
    gpu.kernel(&source, "").run(&[&buffer], &[ITEMS], None);
    assert_eq!(numbers(&buffer.read()), expected, "seed {seed}: {source}");
}

#[test]
fn scalar_code_computes_each_element_of_a_vector() {
    in_child(&[("SOFTGEN_LANES", "1")], || {
        let seeds = std::env::var("VECTOR_SEEDS").map_or(SEEDS, |text| text.parse().unwrap());
        let gpu = Gpu::new(SKL_NEO);
        (0..seeds).for_each(|seed| check(&gpu, seed));
    });
}
