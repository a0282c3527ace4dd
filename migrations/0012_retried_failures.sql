-- The attempts that failed and were retried, each as its `attempt`, `code` and the start of its `message`. One that lost
-- its worker or its device is not among them.
alter table tasks add column retried_failures jsonb not null default '[]';

create function is_flaky(status text, retried_failures jsonb) returns boolean language sql immutable
    return status = 'succeeded' and retried_failures <> '[]';
