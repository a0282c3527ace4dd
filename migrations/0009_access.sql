alter table tokens
    -- A sweep revokes the token when this has passed.
    add column expires_at timestamptz,
    -- Its reach: the labels that a device must have for the token to see and use it.
    add column labels jsonb not null default '{}',
    add constraint only_users_are_limited check (labels = '{}' or role in ('viewer', 'operator'));

alter table apps add column token_id uuid not null references tokens;

-- What a token made is within a reach if that token can use no device outside it.
create function made_within(maker uuid, reach jsonb) returns boolean language sql stable
    return (select labels @> reach from tokens where id = maker);

create function device_within(device text, reach jsonb) returns boolean language sql stable
    return exists (select from devices where name = device collate "C" and labels @> reach);

create function task_within(task uuid, reach jsonb) returns boolean language sql stable
    return exists (select from tasks where id = task and (made_within(token_id, reach) or device_within(device, reach)));

create index queued_tasks_of_token on tasks (token_id) where status = 'queued';
