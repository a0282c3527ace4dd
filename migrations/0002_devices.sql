-- Worker processes that have been heard from lately.
create table workers (
    id uuid primary key,
    expires_at timestamptz not null
);

create table devices (
    name text collate "C" primary key,
    token_id uuid not null references tokens,
    -- The process that holds the device, or last held it.
    worker_id uuid not null,
    attached boolean not null default false,
    -- Why the device cannot be used although it is attached.
    fault text,
    -- Tasks in a row that have lost the device, and why it therefore gets no more.
    losses integer not null default 0,
    quarantine text,
    -- An admin has drained it; its worker is stopping.
    drained boolean not null default false,
    leaving boolean not null default false,
    -- Kept by the trigger on leases, so that idle devices have an index of their own.
    leased boolean not null default false,
    idle boolean not null generated always as (
        attached and fault is null and quarantine is null and not (drained or leaving or leased)
    ) stored,
    status text not null generated always as (
        case
            when not attached then 'offline'
            when coalesce(quarantine, fault) is not null then 'unhealthy'
            when drained or leaving then 'draining'
            when leased then 'busy'
            else 'idle'
        end
    ) stored,
    reason text generated always as (
        coalesce(quarantine, fault, case when drained then 'an admin has drained it' when leaving then 'its worker is stopping' end)
    ) stored,
    -- Null while its worker cannot reach it.
    hardware_id text,
    simulated boolean not null,
    facts jsonb not null,
    worker_labels jsonb not null,
    admin_labels jsonb not null default '{}',
    labels jsonb not null generated always as (worker_labels || admin_labels) stored,
    settings jsonb not null default '{}'
);
create unique index one_name_a_device on devices (hardware_id) where attached;
create index devices_of_worker on devices (worker_id);
create index idle_devices on devices (simulated, name) where idle;

create function device_within(device text, reach jsonb) returns boolean language sql stable
    return exists (select from devices where name = device collate "C" and labels @> reach);

-- Each distinct requirement is stored once, and is compared with a device only when either of them changes.
-- A requirement for one device is the label "@name", which no user can write.
create table selectors (
    id bigint generated always as identity primary key,
    labels jsonb not null,
    -- Labels can be too long for an index entry.
    digest bytea not null unique,
    created_at timestamptz not null default now()
);

create table device_selectors (
    device text collate "C" not null references devices on delete cascade,
    selector_id bigint not null references selectors on delete cascade,
    primary key (device, selector_id)
);
create index devices_of_selector on device_selectors (selector_id, device);
