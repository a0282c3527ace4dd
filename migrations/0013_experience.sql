-- The words by which goals are compared. In a script that runs its words together, each character counts as one.
create function goal_words(goal text) returns text[] language sql immutable
    return tsvector_to_array(to_tsvector('english', regexp_replace(goal, '[\u0e00-\u0eff\u3040-\ud7af]', ' \& ', 'g')));

-- The steps in one app that led to a goal. Whoever may read its task may read it.
create table experience (
    id uuid primary key,
    task_id uuid not null references tasks on delete cascade,
    -- That of its task.
    token_id uuid not null references tokens,
    platform text not null,
    app text collate "C" not null,
    goal text not null,
    words text[] not null generated always as (goal_words(goal)) stored,
    steps text[] not null,
    created_at timestamptz not null default now()
);
create index experience_of_app on experience (app, platform, token_id, id);
create index experience_of_task on experience (task_id);
