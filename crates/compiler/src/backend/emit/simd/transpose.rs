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

use crate::assembly::{BinaryOp, CastOp, Operand, Type, Writer};

/// Takes `k` SIMD vectors in memory order. Returns `k` vectors, of which the `j`th holds every
/// `k`th element from element `j` on.
pub fn deinterleave(w: &mut Writer, pieces: &[Operand]) -> Vec<Operand> {
    let k = pieces.len() as u32;
    let lanes = pieces[0].ty.count();
    if k == 1 {
        return pieces.to_vec();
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
        deinterleave(w, &half)
    });
    let pairs = even.into_iter().zip(odd);
    pairs.flat_map(<[Operand; 2]>::from).collect()
}

/// Undoes [`deinterleave`].
pub fn interleave(w: &mut Writer, columns: &[Operand]) -> Vec<Operand> {
    let k = columns.len() as u32;
    let lanes = columns[0].ty.count();
    if k == 1 {
        return columns.to_vec();
    }
    if k % 2 == 1 {
        let all = w.concat(columns);
        let source = |position: u32| position % k * lanes + position / k;
        let piece = |number| w.permute(all, lanes, |lane| source(number * lanes + lane));
        return (0..k).map(piece).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let half: Vec<Operand> = columns.iter().copied().skip(parity).step_by(2).collect();
        interleave(w, &half)
    });
    let source = |position: u32| position % 2 * lanes + position / 2;
    let zip = |(even, odd)| {
        [0, lanes].map(|first| w.shuffle(even, odd, lanes, |lane| source(first + lane)))
    };
    even.into_iter().zip(odd).flat_map(zip).collect()
}

/// Transposes a square whose side is a power of two. It swaps single elements across the diagonal,
/// then pairs, then fours and so on, because every processor has one shuffle for each such step.
pub fn transpose_square(w: &mut Writer, mut rows: Vec<Operand>) -> Vec<Operand> {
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
