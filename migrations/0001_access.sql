create table tokens (
    id uuid primary key,
    name text collate "C" not null,
    role text not null check (role in ('viewer', 'operator', 'admin', 'worker')),
    hash bytea not null unique,
    may_answer boolean not null default true,
    -- Its reach: the labels that a device must have for the token to see and use it.
    labels jsonb not null default '{}',
    created_at timestamptz not null default now(),
    -- A sweep revokes the token when this has passed.
    expires_at timestamptz,
    revoked_at timestamptz,
    constraint only_users_are_limited check (labels = '{}' or role in ('viewer', 'operator'))
);
create unique index live_token_names on tokens (name) where revoked_at is null;

-- What a token made is within a reach if that token can use no device outside it.
create function made_within(maker uuid, reach jsonb) returns boolean language sql stable
    return (select labels @> reach from tokens where id = maker);

-- What a browser holds in a token's place: a session's cookie, or the code of a link that begins one.
create table sessions (
    hash bytea primary key,
    -- Not the token's id, so that a token which gets a new secret loses its sessions.
    token_hash bytea not null,
    is_link boolean not null,
    expires_at timestamptz not null
);

-- Each sealed value is a nonce and AES-256-GCM, bound to its row's name.
create table secrets (
    name text collate "C" primary key,
    sealed bytea not null,
    -- Null lets any token use it.
    tokens text[],
    labels jsonb not null,
    updated_at timestamptz not null default now()
);

create table models (
    name text collate "C" primary key,
    spec jsonb not null check (not spec ? 'api_key'),
    sealed_key bytea
);
