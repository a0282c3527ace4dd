//! Gives idle devices their next tasks, within a transaction. `shares` decides whose.

use std::{cmp::Reverse, collections::HashMap};

use sqlx::PgConnection;
use tapfleet_protocol::worker::Job;
use uuid::Uuid;

use super::shares::{Demand, Device, Holding, Queue, Selector};
use crate::{Api, error::Result};

/// Shares are counted among this many of the newest leases, so that matching costs no more in a larger fleet.
const LEASES_COUNTED: i64 = 1_000;

/// A new lease, which its worker may hear of once it is committed.
pub struct Leased {
    pub device: String,
    pub job: Job,
    pub selector: Selector,
    pub batch: Option<Uuid>,
}

impl Leased {
    pub fn announce(&self, api: &Api) {
        api.bus.push(&self.device, self.job);
    }
}

/// What to do when rivals have locked all of the devices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfLocked {
    Skip,
    /// Only for a transaction that holds no lock yet.
    AwaitFirst,
}

/// Begin `tx` with `begin_keyed`. The device picks, and not the task, so a task of higher priority is never passed over.
pub async fn lease(
    api: &Api,
    tx: &mut PgConnection,
    names: &[String],
    if_locked: IfLocked,
) -> Result<Vec<Leased>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (mut devices, mut demand) = lock_and_read(tx, names, if_locked).await?;
    count_room(tx, &mut demand).await?;
    if devices.iter().any(|device| is_contested(device, &demand)) {
        demand.holdings = holdings(tx, &demand).await?;
    }

    let mut leased = Vec::new();
    loop {
        let serve = |device: &Device| Some((device.name.clone(), demand.serve(device)?));
        let (names, selectors): (Vec<_>, Vec<_>) = devices.iter().filter_map(serve).unzip();
        if names.is_empty() {
            return Ok(leased);
        }
        leased.extend(insert(api, tx, &names, &selectors).await?);

        // Where a rival has taken a queue's last tasks, the devices turn to their other queues.
        let is_leased = |name: &String| leased.iter().any(|it| it.device == *name);
        for (_, selector) in names
            .iter()
            .zip(selectors)
            .filter(|(name, _)| !is_leased(name))
        {
            demand.queues.remove(&selector);
        }
        devices.retain(|device| !is_leased(&device.name));
    }
}

/// The devices that are idle, in the order given, and the tasks that they could run. It costs one index probe for each
/// selector that they meet. A device that was awaited may have gone to another team since its selectors were read.
async fn lock_and_read(
    tx: &mut PgConnection,
    names: &[String],
    if_locked: IfLocked,
) -> Result<(Vec<Device>, Demand)> {
    let rows = sqlx::query!(
        r#"with unlocked as (
               select d.* from unnest($1::text[]) wanted, lateral (
                   select name, team, used_by, reserved_until, reserved_team, reserved_by from devices
                   where name = wanted and idle for no key update skip locked
               ) d
           ), awaited as (
               select name, team, used_by, reserved_until, reserved_team, reserved_by from devices
               where name = $1[1] and idle and $2 and not exists (select from unlocked) for no key update
           ), met as (
               select s.id, s.team, array_agg(d.name) as devices, array_agg(d.used_by) as last_teams
               from (select * from unlocked union all select * from awaited) d, lateral (
                   select s.* from device_selectors join selectors s on s.id = selector_id where device = d.name offset 0
               ) s
               where coalesce(d.team, s.team) = s.team and is_free_for(reserved_until, reserved_team, reserved_by, s.team, s.token)
               group by 1, 2
           )
           select id as "selector!", team as "team!", devices as "devices!", last_teams as "last_teams!",
               (select max_devices from teams where name = team) as max_devices,
               priorities as "priorities!", times as "times!", ids as "ids!"
           from met, lateral (
               select array_agg(priority) as priorities, array_agg(eligible_at) as times, array_agg(id) as ids from (
                   select priority, eligible_at, id from tasks where selector_id = met.id and queue_state = 'ready'
                   order by priority desc, eligible_at, id limit cardinality(devices)
               ) heads
           ) ready where ids is not null"#,
        names,
        if_locked == IfLocked::AwaitFirst
    );

    let (mut devices, mut demand) = (HashMap::new(), Demand::default());
    for row in rows.fetch_all(tx).await? {
        for (name, last_team) in row.devices.into_iter().zip(row.last_teams) {
            let new = |name: &String| Device {
                name: name.clone(),
                last_team,
                selectors: Vec::new(),
            };
            devices
                .entry(name)
                .or_insert_with_key(new)
                .selectors
                .push(row.selector);
        }
        let ranks = row.priorities.into_iter().zip(row.times).zip(row.ids);
        let tasks = ranks
            .map(|((priority, time), id)| (Reverse(priority), time, id))
            .collect();
        demand
            .room
            .extend(row.max_devices.map(|most| (row.team.clone(), most.into())));
        demand.queues.insert(
            row.selector,
            Queue {
                team: row.team,
                tasks,
            },
        );
    }
    Ok((
        names
            .iter()
            .filter_map(|name| devices.remove(name))
            .collect(),
        demand,
    ))
}

/// Takes from each limit what its team holds. The team's row lock keeps a rival from taking the same room.
async fn count_room(tx: &mut PgConnection, demand: &mut Demand) -> Result<()> {
    let teams = Vec::from_iter(demand.room.keys().cloned());
    if teams.is_empty() {
        return Ok(());
    }
    let locked = sqlx::query!(
        "select from teams where name = any($1) order by name for no key update",
        &teams
    );
    locked.execute(&mut *tx).await?;
    let held = sqlx::query!(
        r#"select team, count(*) as "count!" from leases where team = any($1) group by team"#,
        &teams
    );
    for held in held.fetch_all(tx).await? {
        demand
            .room
            .entry(held.team)
            .and_modify(|room| *room -= held.count);
    }
    Ok(())
}

fn is_contested(device: &Device, demand: &Demand) -> bool {
    let mut teams = device.selectors.iter().map(|it| &demand.queues[it].team);
    teams
        .next()
        .is_some_and(|first| teams.any(|team| team != first))
}

async fn holdings(tx: &mut PgConnection, demand: &Demand) -> Result<Vec<Holding>> {
    let holdings = sqlx::query_as!(
        Holding,
        r#"select team as "team!", selectors as "selectors!", count(*) as "devices!" from (
               select team, array(
                   select selector_id from device_selectors where device = newest.device and selector_id = any($1) order by 1
               ) as selectors
               from (select team, device from leases order by fence desc limit $2) newest
           ) held group by 1, 2"#,
        &Vec::from_iter(demand.queues.keys().copied()),
        LEASES_COUNTED
    );
    Ok(holdings.fetch_all(tx).await?)
}

/// Gives each device the best task of its selector that no rival has locked, if there is one.
async fn insert(
    api: &Api,
    tx: &mut PgConnection,
    devices: &[String],
    selectors: &[Selector],
) -> Result<Vec<Leased>> {
    let leases = sqlx::query!(
        r#"with wanted as (
               select selector_id, array_agg(device order by place) as devices
               from unnest($1::text[], $2::bigint[]) with ordinality as pair (device, selector_id, place) group by 1
           ), paired as materialized (
               select free.id, devices[place] as device from wanted, lateral (
                   select id, row_number() over ()::int as place from (
                       select id from tasks where selector_id = wanted.selector_id and queue_state = 'ready'
                       order by priority desc, eligible_at, id limit cardinality(devices) for no key update skip locked
                   ) locked
               ) free
           ), assigned as (
               update tasks t set queue_state = 'assigned' from paired where t.id = paired.id
               returning t.id, t.team, t.selector_id, t.batch_id, paired.device
           ), leased as (
               insert into leases (device, task_id, team, worker_id, expires_at)
               select device, id, team, (select worker_id from devices where name = device), now() + make_interval(secs => $3)
               from assigned returning task_id, fence
           )
           select device as "device!", task_id, fence, selector_id as "selector!", batch_id from leased join assigned on id = task_id"#,
        devices,
        selectors,
        api.lease.as_secs_f64()
    );
    let leases = leases.map(|lease| Leased {
        device: lease.device,
        job: Job {
            task: lease.task_id,
            fence: lease.fence,
        },
        selector: lease.selector,
        batch: lease.batch_id,
    });
    Ok(leases.fetch_all(tx).await?)
}
