-- Each write leaves an entry here, in its own transaction. Transactions do not commit in the order of their ids, so
-- one replica at a time moves the entries to the log, whose numbers a reader can resume from.
create table audit_outbox (
    id bigint generated always as identity primary key,
    at timestamptz not null default clock_timestamp(),
    actor text not null,
    type text not null,
    subject text not null,
    data jsonb not null
);

create table audit (
    seq bigint generated always as identity primary key,
    at timestamptz not null,
    actor text not null,
    type text not null,
    subject text not null,
    data jsonb not null
);
create index audit_by_time on audit (at);
create index audit_of_subject on audit (subject, seq);
create trigger append_only before update on audit execute function refuse_change();

-- A task's changes of status, and the actions that callers send to it.
create function audit_events() returns trigger language plpgsql as $$
begin
    insert into audit_outbox (at, actor, type, subject, data)
    select e.at, e.actor, e.body->>'type', e.task_id::text, e.body->'data' || (
        select jsonb_strip_nulls(jsonb_build_object('name', title, 'batch_id', batch_id, 'device', case
            when e.body->>'type' <> 'task.requeued' then device
            else (
                select body#>>'{data,device}' from events where task_id = id and body->>'type' = 'task.started'
                order by seq desc limit 1
            )
        end))
        from tasks where id = e.task_id
    )
    from appended e
    where e.body->>'type' in (
        'task.queued', 'task.started', 'task.waiting', 'task.paused', 'task.resumed', 'task.cancel_requested',
        'task.requeued', 'task.succeeded', 'task.failed', 'task.cancelled'
    ) or (e.body->>'type' = 'step.intent' and e.body#>>'{data,action_id}' is not null)
    order by e.task_id, e.seq;
    return null;
end $$;
create trigger audit_events after insert on events referencing new table as appended
    for each statement execute function audit_events();

-- Tasks' entries tell idle from busy already.
create function availability(status text) returns text language sql immutable
    return case when status in ('idle', 'busy') then 'online' else status end;

create function audit_device() returns trigger language plpgsql as $$
begin
    insert into audit_outbox (actor, type, subject, data) values (
        'system', 'device.' || availability(new.status), new.name,
        jsonb_strip_nulls(jsonb_build_object('labels', new.labels, 'reason', case when new.attached then new.reason end))
    );
    return null;
end $$;
create trigger audit_new_device after insert on devices for each row execute function audit_device();
create trigger audit_device after update on devices for each row
    when (availability(old.status) <> availability(new.status)) execute function audit_device();

create table webhooks (
    name text collate "C" primary key,
    url text not null,
    events text[] not null,
    sealed_secret bytea not null,
    created_at timestamptz not null default now()
);

create table deliveries (
    webhook text collate "C" not null references webhooks on delete cascade,
    seq bigint not null,
    -- A receiver may hear from several fleets, so it cannot go by the seq.
    id uuid not null default gen_random_uuid(),
    entry jsonb not null,
    status text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
    attempts jsonb not null default '[]',
    -- Pushed back while an attempt is under way, so that another replica makes it if this one dies.
    next_at timestamptz default now(),
    created_at timestamptz not null default now(),
    primary key (webhook, seq),
    constraint pending_has_a_time check ((status = 'pending') = (next_at is not null))
);
create index due_deliveries on deliveries (webhook, next_at) where next_at is not null;
create index settled_deliveries on deliveries (created_at) where next_at is null;
