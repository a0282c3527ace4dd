create table schedules (
    name text collate "C" primary key,
    token_id uuid not null references tokens,
    request jsonb not null,
    -- Null while it is paused, or if its cron has no further time.
    next_at timestamptz,
    last_firing jsonb
);
create index due_schedules on schedules (next_at) where next_at is not null;

create table batches (
    id uuid primary key,
    token_id uuid not null references tokens,
    idempotency_key text,
    request_hash bytea,
    name text,
    concurrency integer check (concurrency > 0),
    fail_fast boolean not null,
    each_device boolean not null,
    device_wait_s integer not null,
    schedule text collate "C",
    due_at timestamptz,
    -- Who asked to cancel it.
    cancelled_by text,
    created_at timestamptz not null default now(),
    finished_at timestamptz,
    unique (token_id, idempotency_key),
    constraint key_has_a_hash check ((idempotency_key is null) = (request_hash is null)),
    constraint one_batch_a_firing unique (schedule, due_at)
);
create index live_batches on batches (id) where finished_at is null;

-- The tasks of a batch that need the same devices. Each lane has at most one task that matching sees.
create table batch_lanes (
    batch_id uuid not null references batches on delete cascade,
    selector_id bigint not null references selectors on delete cascade,
    -- Since when none of those devices has been online and healthy.
    stranded_at timestamptz,
    primary key (batch_id, selector_id)
);
create index lanes_of_selector on batch_lanes (selector_id);
