create table recordings (
    id uuid primary key,
    -- A name that tasks chose, or "@" and the name of a token, which no task can choose.
    namespace text not null,
    platform text not null,
    goal text not null,
    -- A goal can be too long for an index entry.
    goal_digest bytea not null,
    version integer not null check (version > 0),
    course jsonb not null,
    -- What an export keeps of the task's request: its setup, teardown, secrets and policy.
    frame jsonb not null,
    task_id uuid not null,
    created_at timestamptz not null default now(),
    unique (namespace, platform, goal_digest, version)
);
create index recordings_of_task on recordings (task_id);
