//! Bounded randomness in where and for how long a finger presses.

use std::f64::consts::TAU;

use rand::{Rng, RngExt};
use tapfleet_protocol::{Point, Rect};

/// Durations at which platforms tell gestures apart: the least and the first too long pause of a double tap, and the
/// two thresholds in use for a long press.
const THRESHOLDS_MS: [u32; 4] = [40, 300, 400, 500];

/// A Gaussian offset from `center`. Misses are drawn again and not clamped, which would pile them up on the edge.
pub fn point(center: Point, allowed: Rect, radius: f64, random: &mut impl Rng) -> Point {
    let sigma = radius / 2.0;
    let mut draw = || {
        let distance = sigma * (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
        let (sin, cos) = (TAU * random.random::<f64>()).sin_cos();
        Point {
            x: center.x + (distance * cos).round() as i32,
            y: center.y + (distance * sin).round() as i32,
        }
    };
    let fits = |point: &Point| allowed.contains(*point) && point.distance_to(center) <= radius;
    std::iter::repeat_with(&mut draw)
        .take(32)
        .find(fits)
        .unwrap_or(center)
}

/// A duration within `spread` of `nominal_ms`, on the same side of every threshold.
pub fn duration(nominal_ms: u32, spread: f64, random: &mut impl Rng) -> u32 {
    let reach = (f64::from(nominal_ms) * spread) as u32;
    let floor = THRESHOLDS_MS
        .into_iter()
        .rfind(|threshold| *threshold <= nominal_ms)
        .unwrap_or(1);
    let ceiling = THRESHOLDS_MS
        .into_iter()
        .find(|threshold| *threshold > nominal_ms)
        .map_or(u32::MAX, |next| next - 1);
    let least = nominal_ms.saturating_sub(reach).max(floor);
    let most = nominal_ms.saturating_add(reach).min(ceiling).max(least);
    random.random_range(least..=most)
}
