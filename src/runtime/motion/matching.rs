//! Finds the best match of one sub-block.
//!
//! The sub-block is compared with the reference at every whole-pixel position within the radius.
//! The best position is then refined by half and by a quarter of a pixel.

use super::settings::SearchSettings;

/// A distance across and down, in quarters of a pixel.
type Displacement = [i32; 2];

/// A rectangle of pixels, stored row by row.
pub struct Patch {
    pub pixels: Vec<u8>,
    pub width: usize,
}

impl Patch {
    fn row(&self, x: usize, y: usize, length: usize) -> &[u8] {
        &self.pixels[y * self.width + x..][..length]
    }

    /// Interpolates a square whose corner is `at` quarters of a pixel into this patch.
    fn sample(&self, at: Displacement, side: usize) -> Self {
        /// For each quarter between two pixels, the weights of the four nearest, in sixteenths.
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

/// Returns the displacement at which `source` matches `window` best, and the distortion there. A
/// displacement of 0 puts the corner of `source` at the pixel `margin` of `window`.
pub fn best_match(
    settings: SearchSettings,
    source: &Patch,
    window: &Patch,
    margin: [i32; 2],
) -> (Displacement, u32) {
    let score = |displacement: Displacement| {
        let at = [0, 1].map(|dim| margin[dim] * 4 + displacement[dim]);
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
        (displacement, cost)
    };
    // Of equally good matches the first in row order wins, as on the hardware.
    let best_around = |centre: Displacement, radius: [i32; 2], step: i32, so_far| {
        let offsets =
            (-radius[1]..=radius[1]).flat_map(|y| (-radius[0]..=radius[0]).map(move |x| [x, y]));
        offsets
            .map(|[x, y]| score([centre[0] + x * step, centre[1] + y * step]))
            .fold(so_far, |best, next| {
                std::cmp::min_by_key(best, next, |&(_, cost)| cost)
            })
    };
    let best_whole_pixel = best_around([0, 0], settings.radius, 4, ([0, 0], u32::MAX));
    let steps = settings.refinement_steps.iter();
    steps.fold(best_whole_pixel, |best, &step| {
        best_around(best.0, [1, 1], step, best)
    })
}

/// Measures how much the square `source` differs from as many pixels at `[left, top]` of `other`.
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
        let x = index % (side / 4) * 4;
        let y = index / (side / 4) * 4;
        haar_sum(std::array::from_fn(|row| {
            let ours = source.row(x, y + row, 4);
            let theirs = other.row(left + x, top + y + row, 4);
            std::array::from_fn(|column| i32::from(ours[column]) - i32::from(theirs[column]))
        }))
    };
    (0..side * side / 16).map(tile).sum()
}

/// Returns the sum of the magnitudes in the orthonormal Haar transform of a tile.
fn haar_sum(tile: [[i32; 4]; 4]) -> u32 {
    // One level of the transform turns four values into a mean and three details. This returns
    // twice the mean, and twice the sum of the details' magnitudes.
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
