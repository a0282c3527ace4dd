-- All at once, so that a deadlock with a replica that still serves ends that one's request, and not this migration.
lock table tasks, leases, devices, selectors, batches, tokens, sessions, secrets, schedules, flows, apps, app_files,
    recordings, experience, webhooks, deliveries, audit_outbox, audit;

create table teams (
    name text collate "C" primary key,
    max_devices integer check (max_devices >= 0),
    max_queued_tasks integer check (max_queued_tasks >= 0),
    max_monthly_spend_usd double precision check (max_monthly_spend_usd >= 0),
    -- The role that each group of the identity provider has in it.
    groups jsonb not null default '{}',
    created_at timestamptz not null default now(),
    -- Its tasks stay until retention takes them, so its name is never given out again.
    deleted_at timestamptz
);
insert into teams (name) values ('default');

-- Where the names of all teams stand together.
create function qualified(team text, name text) returns text language sql immutable
    return case when team = 'default' then name else team || '/' || name end;

create function this_month() returns date language sql stable
    return date_trunc('month', now() at time zone 'UTC')::date;

create table spend (
    team text collate "C" not null references teams,
    month date not null,
    usd double precision not null,
    primary key (team, month)
);
insert into spend (team, month, usd)
select 'default', this_month(), coalesce(sum(cost_usd), 0) from tasks where created_at >= this_month();

alter table tokens
    add team text collate "C" not null default 'default' references teams,
    -- Whom the identity provider knows it as. Nobody has such a token's secret: a person gets sessions.
    add person text;
drop index live_token_names;
create unique index live_token_names on tokens (team, name) where revoked_at is null;
-- A worker may serve any team, and journals know it by its name.
create unique index live_worker_names on tokens (name) where revoked_at is null and role = 'worker';

-- The command line sends it as a bearer, and it is no cookie.
alter table sessions add is_bearer boolean not null default false;

alter table secrets
    add team text collate "C" not null default 'default' references teams,
    drop constraint secrets_pkey,
    add primary key (team, name);

alter table schedules
    add team text collate "C" not null default 'default' references teams,
    drop constraint schedules_pkey,
    add primary key (team, name);

alter table flows
    add team text collate "C" not null default 'default' references teams,
    drop constraint flows_pkey,
    add primary key (team, id);

-- Two teams that upload one file each have their own, or a digest would tell what another team has.
alter table apps drop constraint apps_digest_fkey;
alter table app_files
    add team text collate "C" not null default 'default' references teams,
    drop constraint app_files_pkey,
    add primary key (team, digest);
alter table apps
    add team text collate "C" not null default 'default',
    drop constraint apps_pkey,
    add primary key (team, name),
    add foreign key (team, digest) references app_files;

alter table recordings
    add team text collate "C" not null default 'default' references teams,
    drop constraint recordings_namespace_platform_goal_digest_version_key,
    add unique (team, namespace, platform, goal_digest, version);

alter table deliveries drop constraint deliveries_webhook_fkey;
alter table webhooks
    add team text collate "C" not null default 'default' references teams,
    drop constraint webhooks_pkey,
    add primary key (team, name);
alter table deliveries
    add team text collate "C" not null default 'default',
    drop constraint deliveries_pkey,
    add primary key (team, webhook, seq),
    add foreign key (team, webhook) references webhooks on delete cascade;
drop index due_deliveries;
create index due_deliveries on deliveries (team, webhook, next_at) where next_at is not null;

-- The tables below are written too often for a foreign key, which would lock the team's row each time.
alter table batches
    add team text collate "C" not null default 'default',
    drop constraint one_batch_a_firing,
    add constraint one_batch_a_firing unique (schedule, due_at, team);
create index batches_of_team on batches (team, id);

alter table tasks add team text collate "C" not null default 'default';
drop index tasks_by_status;
create index tasks_by_status on tasks (status, team, id);

alter table leases add team text collate "C" not null default 'default';
create index leases_of_team on leases (team);

alter table experience add team text collate "C" not null default 'default';

alter table selectors
    add team text collate "C" not null default 'default',
    -- The name of the token whose tasks these are, if they name their device. A reservation goes by it.
    add token text collate "C";

alter table devices
    -- Null for a device that all teams share.
    add team text collate "C" default 'default' references teams,
    -- Whose apps and data may be on it. Only that team sees its screen, and it is wiped before another's task.
    add used_by text collate "C" not null default 'default',
    add reserved_team text collate "C",
    add reserved_by text collate "C",
    add reserved_until timestamptz,
    add constraint reservation_is_whole check (num_nulls(reserved_team, reserved_by, reserved_until) in (0, 3));

create index shared_hardware on devices (hardware_id) where team is null;

-- Whether a reservation leaves a device to the tasks of this team and token.
create function is_free_for(reserved_until timestamptz, reserved_team text, reserved_by text, team text, token text)
returns boolean language sql stable
    return reserved_until is null or reserved_until <= now() or (reserved_team = team and token is not null and reserved_by = token);

-- The tasks that a device has failed since it last passed one.
create table device_failures (
    id bigint generated always as identity primary key,
    device text collate "C" not null references devices on delete cascade,
    fingerprint bigint not null,
    -- The same task has passed on another device since.
    has_passed boolean not null default false
);
create index failures_of_device on device_failures (device, id);
create index unconfirmed_failures on device_failures (fingerprint) where not has_passed;

-- Equal for tasks that do the same on the same platform.
create function fingerprint(team text, request jsonb, platform text) returns bigint language sql immutable
    return jsonb_hash_extended(request - '{name,priority,not_before}'::text[], hashtextextended(team || ' ' || platform, 0));

alter table audit_outbox add team text collate "C" not null default 'default';
alter table audit add team text collate "C" not null default 'default';
create index audit_of_team on audit (team, seq);

create or replace function audit_events() returns trigger language plpgsql as $$
begin
    insert into audit_outbox (at, actor, type, subject, team, data)
    select e.at, e.actor, e.body->>'type', e.task_id::text, t.team,
        e.body->'data' || jsonb_strip_nulls(jsonb_build_object('name', t.title, 'batch_id', t.batch_id, 'device', case
            when e.body->>'type' <> 'task.requeued' then t.device
            else last_device(e.task_id)
        end))
    from appended e, lateral (select team, title, batch_id, device from tasks where id = e.task_id offset 0) t
    where e.body->>'type' in (
        'task.queued', 'task.started', 'task.waiting', 'task.paused', 'task.resumed', 'task.cancel_requested',
        'task.requeued', 'task.succeeded', 'task.failed', 'task.cancelled'
    ) or (e.body->>'type' = 'step.intent' and e.body#>>'{data,action_id}' is not null)
    order by e.task_id, e.seq;
    return null;
end $$;

-- A function of its own, so that the many statements which do not need it do not set it up.
create function last_device(task uuid) returns text language plpgsql as $$
begin
    return (
        select body#>>'{data,device}' from events where task_id = task and body->>'type' = 'task.started'
        order by seq desc limit 1
    );
end $$;

-- A shared device is the concern of those who run the fleet.
create or replace function audit_device() returns trigger language plpgsql as $$
begin
    insert into audit_outbox (team, actor, type, subject, data) values (
        coalesce(new.team, 'default'), 'system', 'device.' || availability(new.status), new.name,
        jsonb_strip_nulls(jsonb_build_object('labels', new.labels, 'reason', case when new.attached then new.reason end))
    );
    return null;
end $$;
