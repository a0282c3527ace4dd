create table tokens (
    id uuid primary key,
    name text not null,
    role text not null check (role in ('viewer', 'operator', 'admin', 'worker')),
    hash bytea not null unique,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);
create unique index live_token_names on tokens (name) where revoked_at is null;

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

create table tasks (
    id uuid primary key,
    token_id uuid not null references tokens,
    idempotency_key text,
    request_hash bytea,
    request jsonb not null,
    title text,
    status text not null default 'queued' check (status in ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    -- Where a queued task stands. Only a ready one is seen by matching.
    queue_state text check (queue_state in ('deferred', 'ready', 'assigned')),
    selector_id bigint references selectors,
    priority integer not null,
    eligible_at timestamptz not null,
    -- When the queue timeout, or else the running timeout, ends the task.
    deadline timestamptz,
    cancel_requested boolean not null default false,
    device text collate "C",
    attempt integer not null default 1,
    free_requeues integer not null default 0,
    steps_taken integer not null default 0,
    seed bigint,
    output jsonb not null default '{}',
    summary text,
    error jsonb,
    model_calls bigint not null default 0,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    created_at timestamptz not null default now(),
    started_at timestamptz,
    finished_at timestamptz,
    constraint queued_has_a_place check ((status = 'queued') = (queue_state is not null)),
    constraint ended_has_a_time check ((status in ('succeeded', 'failed', 'cancelled')) = (finished_at is not null)),
    constraint live_has_a_selector check ((finished_at is null) = (selector_id is not null)),
    constraint failed_has_an_error check ((status = 'failed') = (error is not null)),
    constraint key_has_a_hash check ((idempotency_key is null) = (request_hash is null))
);
create unique index one_task_a_key on tasks (token_id, idempotency_key) where idempotency_key is not null;
create index ready_tasks on tasks (selector_id, priority desc, eligible_at, id) where queue_state = 'ready';
create index deferred_tasks on tasks (eligible_at) where queue_state = 'deferred';
create index task_deadlines on tasks (deadline) where deadline is not null;
create index tasks_of_selector on tasks (selector_id) where selector_id is not null;
create index ended_tasks on tasks (finished_at) where finished_at is not null;
create index tasks_by_status on tasks (status, id);
create index tasks_of_device on tasks (device, id) where device is not null;

create sequence fences;

-- One task a device and one device a task. A lease outlasts its task's ending, until the device is clean.
-- Apart from a renewal, a lease changes only under its task's row lock.
create table leases (
    device text collate "C" primary key references devices,
    task_id uuid not null unique references tasks,
    fence bigint not null unique default nextval('fences'),
    worker_id uuid not null,
    claimed boolean not null default false,
    -- Whether an intent to send input has been committed, after which running the task again is not free.
    input_sent boolean not null default false,
    last_entry bigint not null default 0,
    assigned_at timestamptz not null default now(),
    expires_at timestamptz not null
);
create index leases_of_worker on leases (worker_id);

create function track_lease() returns trigger language plpgsql as $$
begin
    update devices set leased = (tg_op = 'INSERT') where name = coalesce(new.device, old.device);
    return null;
end $$;
create trigger track_lease after insert or delete on leases for each row execute function track_lease();

create table events (
    task_id uuid not null references tasks on delete cascade,
    seq bigint not null check (seq > 0),
    at timestamptz not null default now(),
    attempt integer not null,
    actor text not null,
    body jsonb not null,
    primary key (task_id, seq)
);

create function refuse_change() returns trigger language plpgsql as $$
begin
    raise exception '% is append-only', tg_table_name;
end $$;
create trigger append_only before update on events execute function refuse_change();

create table artifacts (
    task_id uuid not null references tasks on delete cascade,
    name text collate "C" not null,
    bytes bigint not null,
    primary key (task_id, name)
);

-- One row. A gap between sweeps means that the API or Postgres was down, and that workers could not renew.
create table sweep_clock (
    only_row boolean primary key default true check (only_row),
    swept_at timestamptz not null,
    quiet_until timestamptz not null
);
insert into sweep_clock (swept_at, quiet_until) values (now(), now());
