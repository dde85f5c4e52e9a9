//! Rearranges elements between their order in memory and one vector for each.

use super::site::Run;
use super::syntax::Reg;
use super::writer::Writer;

impl Writer {
    /// From `k` vectors as they lie in memory to `k` whose `j`th holds every `k`th element from `j` on.
    pub fn deinterleave(&mut self, rows: &[Reg]) -> Vec<Reg> {
        let (k, lanes) = (rows.len() as u32, rows[0].ty.count());
        if k == 1 {
            return rows.to_vec();
        }
        if k % 2 == 1 {
            let all = self.concat(rows);
            return (0..k)
                .map(|first| self.permute(all, lanes, |lane| lane * k + first))
                .collect();
        }
        let [even, odd] = [0, 1].map(|parity| {
            let half: Vec<Reg> = rows
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[1], lanes, |lane| 2 * lane + parity))
                .collect();
            self.deinterleave(&half)
        });
        even.into_iter()
            .zip(odd)
            .flat_map(<[Reg; 2]>::from)
            .collect()
    }

    /// The inverse of [`Self::deinterleave`].
    pub fn interleave(&mut self, columns: &[Reg]) -> Vec<Reg> {
        let (k, lanes) = (columns.len() as u32, columns[0].ty.count());
        if k == 1 {
            return columns.to_vec();
        }
        if k % 2 == 1 {
            let all = self.concat(columns);
            let pick = |at: u32| at % k * lanes + at / k;
            return (0..k)
                .map(|row| self.permute(all, lanes, |lane| pick(row * lanes + lane)))
                .collect();
        }
        let [even, odd] = [0, 1].map(|parity| {
            let half: Vec<Reg> = columns.iter().copied().skip(parity).step_by(2).collect();
            self.interleave(&half)
        });
        let pick = |at: u32| at % 2 * lanes + at / 2;
        let pairs = even.into_iter().zip(odd);
        pairs
            .flat_map(|(even, odd)| {
                [0, lanes].map(|first| self.shuffle(even, odd, lanes, |lane| pick(first + lane)))
            })
            .collect()
    }

    /// Transposes a square by swapping ever larger blocks, which every processor has one shuffle for.
    pub fn transpose(&mut self, mut rows: Vec<Reg>) -> Vec<Reg> {
        let side = rows.len() as u32;
        for block in (0..side.ilog2()).map(|level| 1 << level) {
            for upper in (0..side).filter(|row| row & block == 0) {
                let pair = [upper, upper + block].map(|row| row as usize);
                let [a, b] = pair.map(|row| rows[row]);
                for (row, ahead) in pair.into_iter().zip([0, block]) {
                    let pick = |lane: u32| {
                        ahead
                            + if lane & block == 0 {
                                lane
                            } else {
                                side + lane - block
                            }
                    };
                    rows[row] = self.shuffle(a, b, side, pick);
                }
            }
        }
        rows
    }

    pub fn reverse(&mut self, vector: Reg) -> Reg {
        let lanes = vector.ty.count();
        self.permute(vector, lanes, |lane| lanes - 1 - lane)
    }

    /// Cuts words into the narrower elements of `run`.
    pub fn unpack(&mut self, words: Vec<Reg>, run: Run) -> Vec<Reg> {
        let (word, element) = (words[0].ty.scalar().bits(), run.ty.bits());
        let cut = |index: u32| {
            let shifted = self.bin_const(
                "lshr",
                words[(index * element / word) as usize],
                (index * element % word).into(),
            );
            self.cast("trunc", shifted, run.ty)
        };
        (0..run.count).map(cut).collect()
    }
}
