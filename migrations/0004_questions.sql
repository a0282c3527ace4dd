alter table tokens add column may_answer boolean not null default true;

create function wait_timeout(request jsonb) returns interval language sql immutable
    return make_interval(secs => coalesce((request->>'wait_timeout_s')::int, 900));

alter table tasks
    add column question jsonb,
    -- What answers have changed in the request's policy.
    add column amendments jsonb not null default '{}',
    -- While the task waits, its deadline is the question's, and this is what was left of its running time.
    add column time_left interval,
    drop constraint tasks_status_check,
    add constraint tasks_status_check
        check (status in ('queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled')),
    add constraint waiting_has_a_question check ((status = 'waiting') = (question is not null));
