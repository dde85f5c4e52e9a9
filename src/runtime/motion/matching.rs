//! Finds the best match of one block.
//!
//! The block is compared with the reference at every whole-pixel position within the radius, and the
//! best is then refined by half and by a quarter of a pixel.

use super::Settings;

/// In quarters of a pixel.
type Vector = [i32; 2];

pub struct Patch {
    pub pixels: Vec<u8>,
    pub width: usize,
}

impl Patch {
    fn row(&self, x: usize, y: usize, length: usize) -> &[u8] {
        &self.pixels[y * self.width + x..][..length]
    }

    /// A square whose corner is `at` quarters of a pixel into this patch.
    fn sample(&self, at: Vector, side: usize) -> Self {
        /// In sixteenths, by the fraction: the four pixels around a position.
        const TAPS: [[i32; 4]; 4] = [
            [0, 16, 0, 0],
            [-1, 13, 5, -1],
            [-2, 10, 10, -2],
            [-1, 5, 13, -1],
        ];
        let [left, top] = at.map(|quarters| (quarters >> 2) as usize - 1);
        let [across, down] = at.map(|quarters| TAPS[(quarters & 3) as usize]);
        let pixel = |index: usize| {
            let along_row = |tap: usize| -> i32 {
                let pixels = self.row(left + index % side, top + index / side + tap, 4);
                pixels
                    .iter()
                    .zip(across)
                    .map(|(&pixel, weight)| i32::from(pixel) * weight)
                    .sum()
            };
            let sum: i32 = (0..4).map(|tap| along_row(tap) * down[tap]).sum();
            ((sum + 128) >> 8).clamp(0, 255) as u8
        };
        Self {
            pixels: (0..side * side).map(pixel).collect(),
            width: side,
        }
    }
}

/// The best vector and its distortion. In `window`, the vector 0 leads to the pixel `reach`.
pub fn best_match(
    settings: Settings,
    source: &Patch,
    window: &Patch,
    reach: [i32; 2],
) -> (Vector, u32) {
    let rate = |vector: Vector| {
        let at = [0, 1].map(|dim| reach[dim] * 4 + vector[dim]);
        let cost = match at.map(|quarters| quarters & 3) {
            [0, 0] => distortion(
                settings.haar,
                source,
                window,
                at.map(|quarters| quarters as usize / 4),
            ),
            _ => distortion(
                settings.haar,
                source,
                &window.sample(at, source.width),
                [0, 0],
            ),
        };
        // Of equally good vectors the shortest wins, so a flat area does not seem to move.
        (cost, vector[0].abs() + vector[1].abs(), vector)
    };
    let best_around = |centre: Vector, radius: [i32; 2], step: i32| {
        let offsets =
            (-radius[1]..=radius[1]).flat_map(|y| (-radius[0]..=radius[0]).map(move |x| [x, y]));
        offsets
            .map(|[x, y]| rate([centre[0] + x * step, centre[1] + y * step]))
            .fold(rate(centre), Ord::min)
    };
    let whole = best_around([0, 0], settings.radius, 4);
    let (cost, _, vector) = settings
        .steps
        .iter()
        .fold(whole, |best, &step| best_around(best.2, [1, 1], step));
    (vector, cost)
}

/// Between the square `source` and as many pixels at `[left, top]` of `other`.
fn distortion(haar: bool, source: &Patch, other: &Patch, [left, top]: [usize; 2]) -> u32 {
    let side = source.width;
    if !haar {
        let row = |y| {
            source
                .row(0, y, side)
                .iter()
                .zip(other.row(left, top + y, side))
        };
        return (0..side)
            .map(|y| row(y).map(|(a, &b)| u32::from(a.abs_diff(b))).sum::<u32>())
            .sum();
    }
    let tile = |index: usize| {
        let (x, y) = (index % (side / 4) * 4, index / (side / 4) * 4);
        haar_sum(std::array::from_fn(|row| {
            let (ours, theirs) = (
                source.row(x, y + row, 4),
                other.row(left + x, top + y + row, 4),
            );
            std::array::from_fn(|column| i32::from(ours[column]) - i32::from(theirs[column]))
        }))
    };
    (0..side * side / 16).map(tile).sum()
}

/// The sum of the magnitudes in the orthonormal Haar transform of a tile.
fn haar_sum(tile: [[i32; 4]; 4]) -> u32 {
    // Gives twice the mean of the transform, and twice the sum of the three details.
    let level = |[a, b, c, d]: [i32; 4]| {
        (
            a + b + c + d,
            (a - b + c - d).abs() + (a + b - c - d).abs() + (a - b - c + d).abs(),
        )
    };
    let quarters = [(0, 0), (0, 2), (2, 0), (2, 2)].map(|(y, x)| {
        level([
            tile[y][x],
            tile[y][x + 1],
            tile[y + 1][x],
            tile[y + 1][x + 1],
        ])
    });
    let fine: i32 = quarters.iter().map(|quarter| quarter.1).sum();
    let (mean, coarse) = level(quarters.map(|quarter| quarter.0));
    (2 * fine + mean.abs() + coarse + 2).unsigned_abs() / 4
}
