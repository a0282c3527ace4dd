//! Collects times, and prints them.

use std::time::{Duration, Instant};

/// In milliseconds, from the least to the greatest.
pub struct Times(Vec<f64>);

impl Times {
    /// One run more is made first, and left out.
    pub async fn of(runs: usize, mut work: impl AsyncFnMut()) -> Self {
        let mut times = Vec::new();
        for _ in 0..=runs {
            let began = Instant::now();
            work().await;
            times.push(ms(began.elapsed()));
        }
        times.into_iter().skip(1).collect()
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn show(&self, what: &str) {
        show(what, self.text());
    }

    /// With how many times as long it takes as `base`.
    pub fn show_against(&self, what: &str, base: &Self) {
        show(
            what,
            format!("{}  {:.2}x", self.text(), self.median() / base.median()),
        );
    }

    fn text(&self) -> String {
        format!(
            "median {:>8.2} ms  p99 {:>8.2} ms  of {}",
            self.median(),
            self.quantile(0.99),
            self.0.len()
        )
    }

    fn quantile(&self, share: f64) -> f64 {
        self.0[(self.0.len() as f64 * share).ceil() as usize - 1]
    }
}

impl FromIterator<f64> for Times {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort_by(f64::total_cmp);
        Self(times)
    }
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn show(what: &str, figure: impl std::fmt::Display) {
    println!("  {what:<48} {figure}");
}
