//! What processes have used, as Linux counts it.

use std::{fs::read_to_string, time::Duration};

use tapfleet_local::Service;

/// Of the process and its children, the ended ones too. Postgres has one for each connection.
pub fn cpu(service: &Service) -> Duration {
    let id = service.id().unwrap().to_string();
    let children = read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
    let ticks = children.split_whitespace().chain([id.as_str()]).map(|id| {
        let stat = read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        let after_name = stat.rsplit(") ").next().unwrap_or_default().split(' ');
        after_name
            .skip(11)
            .take(4)
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum::<u64>()
    });
    Duration::from_millis(ticks.sum::<u64>() * 10)
}

pub fn resident_kib(service: &Service) -> f64 {
    let status = read_to_string(format!("/proc/{}/status", service.id().unwrap())).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmRSS:")?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        })
        .unwrap()
}

/// The CPU time that each takes during `work`.
pub async fn cpu_during<const N: usize>(
    services: [&Service; N],
    work: impl Future,
) -> [Duration; N] {
    let before = services.map(cpu);
    work.await;
    std::array::from_fn(|index| cpu(services[index]).saturating_sub(before[index]))
}
