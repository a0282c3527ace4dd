-- How many workers in a row have died under a task at one place, which is the number of entries that its lease had.
alter table tasks add worker_deaths integer not null default 0, add died_at_entry bigint;

-- The bytes of the large events that have been journalled under a lease.
alter table leases add large_event_bytes bigint not null default 0;

-- One row. The fleet's object store has an empty object that is named after this id.
create table object_store (
    only_row boolean primary key default true check (only_row),
    id uuid not null
);
