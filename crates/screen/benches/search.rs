//! Times the search for a 64x64 template on a 1080p screen of fine noise, where it is and where it is not.

#![allow(clippy::print_stdout)]

use std::{hint::black_box, time::Instant};

use tapfleet_protocol::Size;
use tapfleet_screen::{Frame, Template};

const ROUNDS: usize = 31;

fn noise(width: u32, height: u32, (left, top): (u32, u32)) -> Result<Frame, String> {
    let mix = |x: u32, y: u32| {
        let mixed =
            (x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0xc2b2_ae35);
        (mixed ^ (mixed >> 15))
            .wrapping_mul(0x27d4_eb2f)
            .to_be_bytes()
    };
    let pixels = (0..width * height)
        .flat_map(|at| mix(left + at % width, top + at / width))
        .collect();
    Frame::from_bgrx(Size { width, height }, Size { width, height }, pixels)
        .map_err(|bad| bad.to_string())
}

fn main() -> Result<(), String> {
    let screen = noise(1920, 1080, (0, 0))?;
    for (case, corner) in [("present", (1501, 803)), ("absent", (5000, 5000))] {
        let template = Template::new(noise(64, 64, corner)?, None)?;
        assert_eq!(template.find(&screen).area.is_some(), case == "present");
        let mut times: [_; ROUNDS] = std::array::from_fn(|_| {
            let began = Instant::now();
            black_box(template.find(black_box(&screen)));
            began.elapsed()
        });
        times.sort();
        println!(
            "{case}: median {:.1?}, slowest {:.1?}",
            times[ROUNDS / 2],
            times[ROUNDS - 1]
        );
    }
    Ok(())
}
