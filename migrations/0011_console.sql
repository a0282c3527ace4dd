-- What a browser holds in a token's place: a session's cookie, or the code of a link that begins one.
create table sessions (
    hash bytea primary key,
    -- Not the token's id, so that a token which gets a new secret loses its sessions.
    token_hash bytea not null,
    is_link boolean not null,
    expires_at timestamptz not null
);

-- An action that never ran is blanked, since it may hold a password.
create index unblanked_actions on actions (expires_at) where request <> '{}';
