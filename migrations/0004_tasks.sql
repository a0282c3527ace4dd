create table tasks (
    id uuid primary key,
    token_id uuid not null references tokens,
    idempotency_key text,
    request_hash bytea,
    request jsonb not null,
    title text,
    batch_id uuid references batches,
    -- Which of its token's MCP clients holds the device through this manual task, until the task is told to end.
    holder text,
    status text not null default 'queued'
        check (status in ('queued', 'running', 'waiting', 'paused', 'succeeded', 'failed', 'cancelled')),
    -- Where a queued task stands. Only a ready one is seen by matching.
    queue_state text check (queue_state in ('held', 'deferred', 'ready', 'assigned')),
    selector_id bigint references selectors,
    priority integer not null,
    eligible_at timestamptz not null,
    -- When the queue timeout, or else the running timeout, ends the task.
    deadline timestamptz,
    -- While the task waits or is paused, its deadline is that wait's, and this is what was left of its running time.
    time_left interval,
    question jsonb,
    -- What answers have changed in the request's policy.
    amendments jsonb not null default '{}',
    cancel_requested boolean not null default false,
    device text collate "C",
    attempt integer not null default 1,
    free_requeues integer not null default 0,
    steps_taken integer not null default 0,
    seed bigint,
    output jsonb not null default '{}',
    summary text,
    error jsonb,
    -- What a manual task did, until someone saves it as a recording.
    course jsonb,
    model_calls bigint not null default 0,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    cost_usd double precision not null default 0 check (cost_usd >= 0),
    created_at timestamptz not null default now(),
    started_at timestamptz,
    finished_at timestamptz,
    constraint queued_has_a_place check ((status = 'queued') = (queue_state is not null)),
    constraint only_a_batch_holds check (queue_state <> 'held' or batch_id is not null),
    constraint waiting_has_a_question check ((status = 'waiting') = (question is not null)),
    constraint ended_has_a_time check ((status in ('succeeded', 'failed', 'cancelled')) = (finished_at is not null)),
    constraint live_has_a_selector check ((finished_at is null) = (selector_id is not null)),
    constraint failed_has_an_error check ((status = 'failed') = (error is not null)),
    constraint key_has_a_hash check ((idempotency_key is null) = (request_hash is null))
) with (fillfactor = 80); -- A row that is updated within its page costs no index a new entry.
create unique index one_task_a_key on tasks (token_id, idempotency_key) where idempotency_key is not null;
create unique index one_hold_a_device on tasks (token_id, holder, (request->>'device'))
    where holder is not null and finished_at is null;
create index ready_tasks on tasks (selector_id, priority desc, eligible_at, id) where queue_state = 'ready';
create index deferred_tasks on tasks (eligible_at) where queue_state = 'deferred';
create index task_deadlines on tasks (deadline) where deadline is not null;
create index tasks_of_selector on tasks (selector_id) where selector_id is not null;
create index ended_tasks on tasks (finished_at) where finished_at is not null;
create index tasks_by_status on tasks (status, id);
create index tasks_of_device on tasks (device, id) where device is not null;
create index queued_tasks_of_token on tasks (token_id) where status = 'queued';
create index tasks_of_batch on tasks (batch_id, status, id) where batch_id is not null;
create index held_tasks on tasks (batch_id, selector_id, priority desc, id) where queue_state = 'held';
create index admitted_tasks on tasks (batch_id, selector_id)
    where batch_id is not null and finished_at is null and queue_state is distinct from 'held';

create function wait_timeout(request jsonb) returns interval language sql immutable
    return make_interval(secs => coalesce((request->>'wait_timeout_s')::int, 900));

create function task_within(task uuid, reach jsonb) returns boolean language sql stable
    return exists (select from tasks where id = task and (made_within(token_id, reach) or device_within(device, reach)));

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
    -- When a manual task was last used. Null once it is ending, and takes no more actions.
    active_at timestamptz default now(),
    -- A pause has run out, and the worker has yet to hear of it. Until it has, the task takes no step of its own.
    pause_expired boolean not null default false,
    -- A secret answer, on its way to the worker that asked for it.
    sealed_answer bytea,
    assigned_at timestamptz not null default now(),
    expires_at timestamptz not null
) with (fillfactor = 50);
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
create index events_by_time on events (at);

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

-- What callers send to manual, paused and waiting tasks. One runs only under its fence, and only before it expires.
create table actions (
    id uuid primary key,
    task_id uuid not null references tasks on delete cascade,
    fence bigint not null,
    actor text not null,
    key_hash bytea,
    request_hash bytea,
    expires_at timestamptz not null,
    -- Until its intent is journalled, which then holds it.
    request jsonb,
    step integer,
    result jsonb,
    constraint is_pending_or_a_step check ((request is null) = (step is not null)),
    constraint only_a_step_has_a_result check (result is null or step is not null),
    constraint key_has_a_hash check ((key_hash is null) = (request_hash is null)),
    unique (task_id, actor, key_hash),
    unique (task_id, step)
);
-- An action that never ran is blanked, since it may hold a password.
create index unblanked_actions on actions (expires_at) where request <> '{}';

-- One row. A gap between sweeps means that the API or Postgres was down, and that workers could not renew.
create table sweep_clock (
    only_row boolean primary key default true check (only_row),
    swept_at timestamptz not null,
    quiet_until timestamptz not null
);
insert into sweep_clock (swept_at, quiet_until) values (now(), now());
