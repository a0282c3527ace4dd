alter table tasks
    -- Which of its token's MCP clients holds the device through this manual task, until the task is told to end.
    add column holder text,
    drop constraint tasks_status_check,
    add constraint tasks_status_check
        check (status in ('queued', 'running', 'waiting', 'paused', 'succeeded', 'failed', 'cancelled'));
create unique index one_hold_a_device on tasks (token_id, holder, (request->>'device'))
    where holder is not null and finished_at is null;

-- When a manual task was last used. Null once it is ending, and takes no more actions.
alter table leases add column active_at timestamptz default now();
-- A pause has run out, and the worker has yet to hear of it. Until it has, the task takes no step of its own.
alter table leases add column pause_expired boolean not null default false;

-- What callers send to manual, paused and waiting tasks. One runs only under its fence, and only before it expires.
create table actions (
    id uuid primary key,
    task_id uuid not null references tasks on delete cascade,
    fence bigint not null,
    actor text not null,
    idempotency_key text,
    request_hash bytea not null,
    expires_at timestamptz not null,
    -- Until its intent is journalled, which then holds it.
    request jsonb,
    step integer,
    result jsonb,
    constraint is_pending_or_a_step check ((request is null) = (step is not null)),
    constraint only_a_step_has_a_result check (result is null or step is not null),
    unique (task_id, actor, idempotency_key),
    unique (task_id, step)
);

create index events_by_time on events (at);
