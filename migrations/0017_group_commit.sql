-- In the order in which a replica that still serves takes them.
lock table tasks, leases, events;

-- One statement makes or ends many leases.
drop trigger track_lease on leases;
create or replace function track_lease() returns trigger language plpgsql as $$
begin
    update devices set leased = (tg_op = 'INSERT') where name = any(array(select device from changed));
    return null;
end $$;
create trigger track_new_leases after insert on leases referencing new table as changed
    for each statement execute function track_lease();
create trigger track_ended_leases after delete on leases referencing old table as changed
    for each statement execute function track_lease();

-- The journal is partitioned by when its task was submitted, which is how a task's id begins.
create function first_id_at(at timestamptz) returns uuid language sql stable
    return rpad(lpad(to_hex((extract(epoch from at) * 1000)::bigint), 12, '0'), 32, '0')::uuid;

create table event_partitions (
    name text primary key,
    starts_at timestamptz not null,
    ends_at timestamptz not null
);

-- Retention deletes a task, and may leave its events to go with their partition.
alter table events drop constraint events_task_id_fkey;
drop trigger append_only on events;
drop trigger audit_events on events;
alter table events rename to events_first;
alter index events_pkey rename to events_first_pkey;
alter index events_by_time rename to events_first_by_time;

-- Each partition has its own key and index, since `pg_restore --clean` cannot drop inherited ones.
create table events (like events_first including defaults including constraints) partition by range (task_id);
create trigger append_only before update on events execute function refuse_change();
create trigger audit_events after insert on events referencing new table as appended
    for each statement execute function audit_events();

do $$
declare
    newest_id text := (select replace(task_id::text, '-', '') from events_first order by task_id desc limit 1);
    newest timestamptz := to_timestamp(('x' || left(newest_id, 12))::bit(48)::bigint / 1000.0);
    bound timestamptz := date_trunc('day', greatest(now(), newest), 'UTC') + interval '48 hours';
begin
    execute format('alter table events attach partition events_first for values from (minvalue) to (%L)', first_id_at(bound));
    insert into event_partitions (name, starts_at, ends_at) values ('events_first', 'epoch', bound);
end $$;

-- For tasks that outlive their partition, or came while there was none.
create table events_rest (like events_first including all);
alter table events attach partition events_rest default;

-- Every request calls it, and this language keeps its plan.
create or replace function awaits_confirmation() returns boolean language plpgsql stable as $$
begin
    return coalesce((select doubt is not null or written_by <> xmin from database_origin), true);
end $$;
