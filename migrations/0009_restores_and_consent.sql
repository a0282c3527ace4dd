-- One row, by which a database that was restored is told from the one that the fleet last used.
create table database_origin (
    only_row boolean primary key default true check (only_row),
    -- Names the object in which the store keeps the newest audit_head.
    id uuid not null default gen_random_uuid(),
    cluster bigint not null,
    timeline integer not null,
    -- Equal to the row's xmin, until a dump of it is loaded.
    written_by xid not null,
    -- Why the fleet stands still until an operator confirms the database.
    doubt text check (doubt in ('copied', 'behind', 'recovered'))
);

-- One row: the number of the newest audit entry, which outlasts the entry.
create table audit_head (
    only_row boolean primary key default true check (only_row),
    seq bigint not null
);
insert into audit_head (seq) select coalesce(max(seq), 0) from audit;

-- The first checkpoint on a new timeline may come minutes after a promotion.
create function current_timeline() returns integer language sql
    return greatest((pg_control_recovery()).min_recovery_end_timeline, (pg_control_checkpoint()).timeline_id);

create function awaits_confirmation() returns boolean language sql stable
    return coalesce((select doubt is not null or written_by <> xmin from database_origin), true);

-- An older version's dump has no such row. It shows by this: a table gets its key after its rows are loaded, whereas
-- a database that is in use has swept since that key was made.
insert into database_origin (cluster, timeline, written_by, doubt)
select (pg_control_system()).system_identifier, current_timeline(), pg_current_xact_id()::xid, case
    when exists (select from tokens) and (select age(xmin) from sweep_clock)
        >= (select age(xmin) from pg_constraint where conrelid = 'sweep_clock'::regclass and contype = 'p')
    then 'copied'
end;

-- Only the API has the key, so it moves each URL when it starts.
alter table webhooks
    alter url drop not null,
    add sealed_url bytea,
    add constraint has_one_url check ((url is null) <> (sealed_url is null));

-- A schedule's token_id is its author, whose limits it keeps. It fires as the live token that has the author's name, or
-- else this one: an admin's who stored it unchanged when there was no such token.
alter table schedules add successor text collate "C";

-- A schedule made it, whose author may not answer questions.
alter table batches add is_agents boolean not null default false;

alter table actions
    -- Its sender may not answer questions.
    add is_agents boolean not null default false,
    -- The guard has put it to a person. Its worker has it in hand, so it is neither handed out again nor withdrawn.
    add is_held boolean not null default false;
