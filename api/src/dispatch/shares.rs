//! Decides which queue each idle device serves. It does no I/O.
//!
//! Among teams, a device goes to the one that holds the fewest of the devices that they could all use. Teams that
//! hold equally many take turns, by name. Within a team, the best task comes first.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, VecDeque},
};

use chrono::{DateTime, Utc};
use uuid::Uuid;

pub type Selector = i64;

/// Above any that a request can have. Such a task takes over from a hold, and no other team gets in between.
pub const SUCCESSOR_PRIORITY: i32 = i32::MAX;

/// The least is the first to run.
pub type Rank = (Reverse<i32>, DateTime<Utc>, Uuid);

pub struct Device {
    pub name: String,
    pub last_team: String,
    pub selectors: Vec<Selector>,
}

/// The first of the ready tasks of one selector.
pub struct Queue {
    pub team: String,
    pub tasks: VecDeque<Rank>,
}

/// How many devices a team holds that meet exactly these selectors, of those in question.
pub struct Holding {
    pub team: String,
    pub selectors: Vec<Selector>,
    pub devices: i64,
}

#[derive(Default)]
pub struct Demand {
    pub queues: HashMap<Selector, Queue>,
    /// How many more devices each team that has a limit may take.
    pub room: HashMap<String, i64>,
    pub holdings: Vec<Holding>,
}

impl Demand {
    /// Takes the task that the device is to run, and gives its selector.
    pub fn serve(&mut self, device: &Device) -> Option<Selector> {
        let rivals = self.rivals(device);
        let (team, selector) = rivals.iter().min_by_key(|(team, selector)| {
            let follows_hold = **team == device.last_team && self.is_successor(**selector);
            let has_had_its_turn = **team <= device.last_team.as_str();
            (!follows_hold, self.held_by(team, &rivals), has_had_its_turn)
        })?;
        let (team, selector) = ((*team).to_owned(), *selector);

        self.queues.get_mut(&selector)?.tasks.pop_front();
        if let Some(room) = self.room.get_mut(&team) {
            *room -= 1;
        }
        self.holdings.push(Holding {
            team,
            selectors: device.selectors.clone(),
            devices: 1,
        });
        Some(selector)
    }

    /// The teams that want the device, each with the selector of its best task.
    fn rivals(&self, device: &Device) -> BTreeMap<&str, Selector> {
        let first_task = |selector: &Selector| {
            let queue = self.queues.get(selector)?;
            let has_room = self.room.get(&queue.team).is_none_or(|room| *room > 0);
            has_room.then_some((queue.tasks.front()?, queue.team.as_str(), *selector))
        };
        let mut tasks = Vec::from_iter(device.selectors.iter().filter_map(first_task));
        tasks.sort();

        let mut rivals = BTreeMap::new();
        for (_, team, selector) in tasks {
            rivals.entry(team).or_insert(selector);
        }
        rivals
    }

    fn is_successor(&self, selector: Selector) -> bool {
        let first = self.queues.get(&selector).and_then(|it| it.tasks.front());
        first.is_some_and(|(priority, ..)| *priority == Reverse(SUCCESSOR_PRIORITY))
    }

    /// Other devices do not count, or a team that is busy elsewhere would never get the one that it needs.
    fn held_by(&self, team: &str, rivals: &BTreeMap<&str, Selector>) -> i64 {
        let suits_all = |held: &&Holding| rivals.values().all(|it| held.selectors.contains(it));
        let own = self.holdings.iter().filter(|held| held.team == team);
        own.filter(suits_all).map(|held| held.devices).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The selectors are numbered from 0, each with its team and its tasks' priorities.
    fn demand(queues: &[(&str, &[i32])]) -> Demand {
        let queue = |(team, priorities): &(&str, &[i32])| Queue {
            team: (*team).to_owned(),
            tasks: priorities
                .iter()
                .map(|it| (Reverse(*it), DateTime::UNIX_EPOCH, Uuid::now_v7()))
                .collect(),
        };
        Demand {
            queues: (0..).zip(queues.iter().map(queue)).collect(),
            ..Demand::default()
        }
    }

    fn holding(team: &str, selectors: &[Selector], devices: i64) -> Holding {
        Holding {
            team: team.to_owned(),
            selectors: selectors.into(),
            devices,
        }
    }

    /// One device after another, each of which meets every selector.
    fn served(mut demand: Demand, last_teams: &[&str]) -> Vec<Selector> {
        let selectors = Vec::from_iter(demand.queues.keys().copied());
        let device = |last: &&str| Device {
            name: String::new(),
            last_team: (*last).to_owned(),
            selectors: selectors.clone(),
        };
        last_teams
            .iter()
            .filter_map(|last| demand.serve(&device(last)))
            .collect()
    }

    #[test]
    fn within_a_team_priority_comes_first_and_then_age() {
        let demand = demand(&[("a", &[5, 0]), ("a", &[9, 5, 1])]);
        assert_eq!(served(demand, &["a"; 6]), [1, 0, 1, 1, 0]);
    }

    #[test]
    fn teams_split_the_devices_evenly_whatever_their_priorities() {
        let mut demand = demand(&[("a", &[99; 9]), ("b", &[0; 9])]);
        demand.holdings.push(holding("a", &[0, 1], 2));
        assert_eq!(served(demand, &["a"; 6]), [1, 1, 1, 0, 1, 0]);
    }

    #[test]
    fn one_device_goes_round_the_teams() {
        for (last, next) in [("a", 1), ("b", 2), ("c", 0)] {
            let demand = demand(&[("a", &[0]), ("b", &[0]), ("c", &[0])]);
            assert_eq!(served(demand, &[last]), [next]);
        }
    }

    #[test]
    fn a_holds_successor_keeps_the_device_in_its_team_and_takes_it_from_no_other() {
        let queues = || demand(&[("a", &[SUCCESSOR_PRIORITY]), ("b", &[0]), ("c", &[0])]);
        assert_eq!(served(queues(), &["a"]), [0]);
        assert_eq!(served(queues(), &["b"]), [2]);
    }

    #[test]
    fn devices_that_a_rival_could_not_use_do_not_count() {
        let mut demand = demand(&[("a", &[0]), ("b", &[0])]);
        demand.holdings.push(holding("b", &[1], 30));
        assert_eq!(served(demand, &["a"]), [1]);
    }

    #[test]
    fn a_team_at_its_limit_leaves_the_device_to_the_others() {
        let mut demand = demand(&[("a", &[0; 9]), ("b", &[0; 2])]);
        demand.room.insert("a".to_owned(), 1);
        assert_eq!(served(demand, &["b"; 5]), [0, 1, 1]);
    }
}
