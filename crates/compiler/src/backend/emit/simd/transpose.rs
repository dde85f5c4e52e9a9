//! Converts between the order of elements in memory and one SIMD vector for each element.
//!
//! Four lanes that each read a `float2` from consecutive addresses need these shuffles:
//!
//! ```text
//! in memory                          deinterleave ->     in registers
//! <x0 y0 x1 y1> <x2 y2 x3 y3>        <- interleave       <x0 x1 x2 x3> <y0 y1 y2 y3>
//! ```
//!
//! An even number of vectors is handled by halves, because a shuffle of two registers is one
//! instruction. For an odd number, LLVM is left to find the instructions.
//!
//! AVX2's fast shuffles stay within each half of a register. There, words are moved in *quads* of four:
//! one lane's quad goes into the low half and that of the fourth lane after it into the high half,
//! and then both halves are transposed at once.

use super::unit::Simd;
use crate::assembly::{BinaryOp, CastOp, Operand, Type, Writer};

/// Takes `k` SIMD vectors in memory order. Returns `k` vectors, of which the `j`th holds every
/// `k`th element from element `j` on.
pub fn deinterleave(w: &mut Writer, simd: &Simd, pieces: &[Operand]) -> Vec<Operand> {
    let k = pieces.len() as u32;
    let lanes = pieces[0].ty.count();
    if k == 1 {
        return pieces.to_vec();
    }
    if moves_quads(simd, pieces[0].ty, k) {
        return deinterleave_quads(w, pieces);
    }
    if k % 2 == 1 {
        let all = w.concat(pieces);
        let column = |first| w.permute(all, lanes, |lane| lane * k + first);
        return (0..k).map(column).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let half: Vec<Operand> = pieces
            .chunks(2)
            .map(|pair| w.shuffle(pair[0], pair[1], lanes, |lane| 2 * lane + parity))
            .collect();
        deinterleave(w, simd, &half)
    });
    let pairs = even.into_iter().zip(odd);
    pairs.flat_map(<[Operand; 2]>::from).collect()
}

/// Undoes [`deinterleave`].
pub fn interleave(w: &mut Writer, simd: &Simd, columns: &[Operand]) -> Vec<Operand> {
    let k = columns.len() as u32;
    let lanes = columns[0].ty.count();
    if k == 1 {
        return columns.to_vec();
    }
    if moves_quads(simd, columns[0].ty, k) {
        return interleave_quads(w, columns);
    }
    if k % 2 == 1 {
        let all = w.concat(columns);
        let source = |position: u32| position % k * lanes + position / k;
        let piece = |number| w.permute(all, lanes, |lane| source(number * lanes + lane));
        return (0..k).map(piece).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let half: Vec<Operand> = columns.iter().copied().skip(parity).step_by(2).collect();
        interleave(w, simd, &half)
    });
    let source = |position: u32| position % 2 * lanes + position / 2;
    let zip = |(even, odd)| {
        [0, lanes].map(|first| w.shuffle(even, odd, lanes, |lane| source(first + lane)))
    };
    even.into_iter().zip(odd).flat_map(zip).collect()
}

/// Tells whether `k` vectors of this type are rearranged in quads. Those had best be loaded and stored
/// one by one, which spares the shuffles across the halves of a register.
pub fn moves_quads(simd: &Simd, ty: Type, k: u32) -> bool {
    simd.processor.has_avx
        && !simd.processor.has_mask_registers
        && ty.element_bits() == 32
        && ty.count() >= 8
        && k.is_multiple_of(4)
}

fn deinterleave_quads(w: &mut Writer, pieces: &[Operand]) -> Vec<Operand> {
    let k = pieces.len() as u32;
    let lanes = pieces[0].ty.count();
    let mut columns = Vec::new();
    for first in (0..k).step_by(4) {
        let rows = [0, 1, 2, 3].map(|row| {
            let positions = (row..lanes).step_by(4).map(|lane| lane * k + first);
            let quads = positions.map(|at| (pieces[(at / lanes) as usize], at % lanes));
            join_quads(w, &Vec::from_iter(quads))
        });
        columns.extend(transpose_quads(w, rows));
    }
    columns
}

fn interleave_quads(w: &mut Writer, columns: &[Operand]) -> Vec<Operand> {
    let lanes = columns[0].ty.count();
    let transpose = |&four: &[Operand; 4]| transpose_quads(w, four);
    let squares: Vec<[Operand; 4]> = columns.as_chunks().0.iter().map(transpose).collect();
    let of_lane = |lane: u32| {
        let rows = squares.iter().map(move |rows| rows[lane as usize % 4]);
        rows.map(move |row| (row, lane / 4 * 4))
    };
    let quads: Vec<(Operand, u32)> = (0..lanes).flat_map(of_lane).collect();
    let pieces = quads.chunks(lanes as usize / 4);
    pieces.map(|quads| join_quads(w, quads)).collect()
}

/// Joins an even number of quads. Each is given as a vector, and the lane at which it starts there.
fn join_quads(w: &mut Writer, quads: &[(Operand, u32)]) -> Operand {
    let join = |&[(low, low_start), (high, high_start)]: &[(Operand, u32); 2]| {
        let starts = [low_start, low.ty.count() + high_start];
        w.shuffle(low, high, 8, |lane| starts[lane as usize / 4] + lane % 4)
    };
    let registers: Vec<Operand> = quads.as_chunks().0.iter().map(join).collect();
    w.concat(&registers)
}

/// Transposes the square that the four vectors form in each quad of their lanes.
fn transpose_quads(w: &mut Writer, [a, b, c, d]: [Operand; 4]) -> [Operand; 4] {
    let lanes = a.ty.count();
    let mut mix = |first, second, picks: [u32; 4]| {
        let source = |pick: u32| pick / 4 * lanes + pick % 4;
        w.shuffle(first, second, lanes, |lane| {
            lane / 4 * 4 + source(picks[lane as usize % 4])
        })
    };
    let [low, high] =
        [[0, 4, 1, 5], [2, 6, 3, 7]].map(|picks| (mix(a, b, picks), mix(c, d, picks)));
    let (front, back) = ([0, 1, 4, 5], [2, 3, 6, 7]);
    [(low, front), (low, back), (high, front), (high, back)]
        .map(|((ab, cd), picks)| mix(ab, cd, picks))
}

/// Reads as many words at each of `rows` as there are rows, and returns the columns.
pub fn load_square(w: &mut Writer, simd: &Simd, rows: &[Operand]) -> Vec<Operand> {
    let side = rows.len() as u32;
    let ty = Type::I32.vector(side);
    if !moves_quads(simd, ty, side) {
        let rows = rows.iter().map(|&row| w.load(ty, row)).collect();
        return transpose_square(w, rows);
    }
    let load_row = |&row: &Operand| {
        let load_quad = |start: u32| {
            let address = w.offset_by(row, start * Type::I32.bytes());
            w.load(Type::I32.vector(4), address)
        };
        let quads: Vec<Operand> = (0..side).step_by(4).map(load_quad).collect();
        w.concat(&quads)
    };
    let rows: Vec<Operand> = rows.iter().map(load_row).collect();
    deinterleave_quads(w, &rows)
}

/// Transposes a square whose side is a power of two. It swaps single elements across the diagonal,
/// then pairs, then fours and so on, because every processor has one shuffle for each such step.
fn transpose_square(w: &mut Writer, mut rows: Vec<Operand>) -> Vec<Operand> {
    let side = rows.len() as u32;
    for width in (0..side.ilog2()).map(|level| 1 << level) {
        for upper in (0..side).filter(|row| row & width == 0) {
            let pair = [upper, upper + width].map(|row| row as usize);
            let [a, b] = pair.map(|row| rows[row]);
            let source = |lane: u32| match lane & width {
                0 => lane,
                _ => side + lane - width,
            };
            for (row, ahead) in pair.into_iter().zip([0, width]) {
                rows[row] = w.shuffle(a, b, side, |lane| ahead + source(lane));
            }
        }
    }
    rows
}

/// Cuts `count` elements of the narrower integer type `ty` out of `words`, lowest bits first.
pub fn unpack(w: &mut Writer, words: &[Operand], ty: Type, count: u32) -> Vec<Operand> {
    let word_bits = words[0].ty.element_bits();
    let element = |index: u32| {
        let first_bit = index * ty.element_bits();
        let word = words[(first_bit / word_bits) as usize];
        let shifted = w.binary_const(BinaryOp::LShr, word, (first_bit % word_bits).into());
        w.cast(CastOp::Trunc, shifted, ty)
    };
    (0..count).map(element).collect()
}
