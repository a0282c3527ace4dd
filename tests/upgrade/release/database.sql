SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.audit_device() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    insert into audit_outbox (actor, type, subject, data) values (
        'system', 'device.' || availability(new.status), new.name,
        jsonb_strip_nulls(jsonb_build_object('labels', new.labels, 'reason', case when new.attached then new.reason end))
    );
    return null;
end $$;
CREATE FUNCTION public.audit_events() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.availability(status text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (status = ANY (ARRAY['idle'::text, 'busy'::text])) THEN 'online'::text ELSE status END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.devices (
    name text NOT NULL COLLATE pg_catalog."C",
    token_id uuid NOT NULL,
    worker_id uuid NOT NULL,
    attached boolean DEFAULT false NOT NULL,
    fault text,
    losses integer DEFAULT 0 NOT NULL,
    quarantine text,
    drained boolean DEFAULT false NOT NULL,
    leaving boolean DEFAULT false NOT NULL,
    leased boolean DEFAULT false NOT NULL,
    idle boolean GENERATED ALWAYS AS ((attached AND (fault IS NULL) AND (quarantine IS NULL) AND (NOT (drained OR leaving OR leased)))) STORED NOT NULL,
    status text GENERATED ALWAYS AS (
CASE
    WHEN (NOT attached) THEN 'offline'::text
    WHEN (COALESCE(quarantine, fault) IS NOT NULL) THEN 'unhealthy'::text
    WHEN (drained OR leaving) THEN 'draining'::text
    WHEN leased THEN 'busy'::text
    ELSE 'idle'::text
END) STORED NOT NULL,
    reason text GENERATED ALWAYS AS (COALESCE(quarantine, fault,
CASE
    WHEN drained THEN 'an admin has drained it'::text
    WHEN leaving THEN 'its worker is stopping'::text
    ELSE NULL::text
END)) STORED,
    hardware_id text,
    simulated boolean NOT NULL,
    facts jsonb NOT NULL,
    worker_labels jsonb NOT NULL,
    admin_labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    labels jsonb GENERATED ALWAYS AS ((worker_labels || admin_labels)) STORED NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL
);
CREATE FUNCTION public.device_within(device text, reach jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM public.devices WHERE ((devices.name = (device_within.device COLLATE "C")) AND (devices.labels @> device_within.reach))));
CREATE TABLE public.tokens (
    id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    hash bytea NOT NULL,
    may_answer boolean DEFAULT true NOT NULL,
    labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT only_users_are_limited CHECK (((labels = '{}'::jsonb) OR (role = ANY (ARRAY['viewer'::text, 'operator'::text])))),
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'admin'::text, 'worker'::text])))
);
CREATE FUNCTION public.made_within(maker uuid, reach jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (SELECT (tokens.labels @> made_within.reach) FROM public.tokens WHERE (tokens.id = made_within.maker));
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    raise exception '% is append-only', tg_table_name;
end $$;
CREATE TABLE public.tasks (
    id uuid NOT NULL,
    token_id uuid NOT NULL,
    idempotency_key text,
    request_hash bytea,
    request jsonb NOT NULL,
    title text,
    batch_id uuid,
    holder text,
    status text DEFAULT 'queued'::text NOT NULL,
    queue_state text,
    selector_id bigint,
    priority integer NOT NULL,
    eligible_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    time_left interval,
    question jsonb,
    amendments jsonb DEFAULT '{}'::jsonb NOT NULL,
    cancel_requested boolean DEFAULT false NOT NULL,
    device text COLLATE pg_catalog."C",
    attempt integer DEFAULT 1 NOT NULL,
    free_requeues integer DEFAULT 0 NOT NULL,
    steps_taken integer DEFAULT 0 NOT NULL,
    seed bigint,
    output jsonb DEFAULT '{}'::jsonb NOT NULL,
    summary text,
    error jsonb,
    course jsonb,
    model_calls bigint DEFAULT 0 NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    cost_usd double precision DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    CONSTRAINT ended_has_a_time CHECK (((status = ANY (ARRAY['succeeded'::text, 'failed'::text, 'cancelled'::text])) = (finished_at IS NOT NULL))),
    CONSTRAINT failed_has_an_error CHECK (((status = 'failed'::text) = (error IS NOT NULL))),
    CONSTRAINT key_has_a_hash CHECK (((idempotency_key IS NULL) = (request_hash IS NULL))),
    CONSTRAINT live_has_a_selector CHECK (((finished_at IS NULL) = (selector_id IS NOT NULL))),
    CONSTRAINT only_a_batch_holds CHECK (((queue_state <> 'held'::text) OR (batch_id IS NOT NULL))),
    CONSTRAINT queued_has_a_place CHECK (((status = 'queued'::text) = (queue_state IS NOT NULL))),
    CONSTRAINT tasks_cost_usd_check CHECK ((cost_usd >= (0)::double precision)),
    CONSTRAINT tasks_queue_state_check CHECK ((queue_state = ANY (ARRAY['held'::text, 'deferred'::text, 'ready'::text, 'assigned'::text]))),
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['queued'::text, 'running'::text, 'waiting'::text, 'paused'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text]))),
    CONSTRAINT waiting_has_a_question CHECK (((status = 'waiting'::text) = (question IS NOT NULL)))
)
WITH (fillfactor='80');
CREATE FUNCTION public.task_within(task uuid, reach jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM public.tasks WHERE ((tasks.id = task_within.task) AND (public.made_within(tasks.token_id, task_within.reach) OR public.device_within(tasks.device, task_within.reach)))));
CREATE FUNCTION public.track_lease() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    update devices set leased = (tg_op = 'INSERT') where name = coalesce(new.device, old.device);
    return null;
end $$;
CREATE FUNCTION public.wait_timeout(request jsonb) RETURNS interval
    LANGUAGE sql IMMUTABLE
    RETURN make_interval(secs => (COALESCE(((request ->> 'wait_timeout_s'::text))::integer, 900))::double precision);
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.actions (
    id uuid NOT NULL,
    task_id uuid NOT NULL,
    fence bigint NOT NULL,
    actor text NOT NULL,
    key_hash bytea,
    request_hash bytea,
    expires_at timestamp with time zone NOT NULL,
    request jsonb,
    step integer,
    result jsonb,
    CONSTRAINT is_pending_or_a_step CHECK (((request IS NULL) = (step IS NOT NULL))),
    CONSTRAINT key_has_a_hash CHECK (((key_hash IS NULL) = (request_hash IS NULL))),
    CONSTRAINT only_a_step_has_a_result CHECK (((result IS NULL) OR (step IS NOT NULL)))
);
CREATE TABLE public.app_files (
    digest text NOT NULL,
    object uuid NOT NULL,
    bytes bigint NOT NULL,
    uploaded_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.apps (
    name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL,
    token_id uuid NOT NULL,
    uploaded_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.artifacts (
    task_id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    bytes bigint NOT NULL
);
CREATE TABLE public.audit (
    seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    data jsonb NOT NULL
);
CREATE TABLE public.audit_outbox (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    data jsonb NOT NULL
);
ALTER TABLE public.audit_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.audit ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.batch_lanes (
    batch_id uuid NOT NULL,
    selector_id bigint NOT NULL,
    stranded_at timestamp with time zone
);
CREATE TABLE public.batches (
    id uuid NOT NULL,
    token_id uuid NOT NULL,
    idempotency_key text,
    request_hash bytea,
    name text,
    concurrency integer,
    fail_fast boolean NOT NULL,
    each_device boolean NOT NULL,
    device_wait_s integer NOT NULL,
    schedule text COLLATE pg_catalog."C",
    due_at timestamp with time zone,
    cancelled_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT batches_concurrency_check CHECK ((concurrency > 0)),
    CONSTRAINT key_has_a_hash CHECK (((idempotency_key IS NULL) = (request_hash IS NULL)))
);
CREATE TABLE public.deliveries (
    webhook text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    entry jsonb NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    next_at timestamp with time zone DEFAULT now(),
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT deliveries_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text]))),
    CONSTRAINT pending_has_a_time CHECK (((status = 'pending'::text) = (next_at IS NOT NULL)))
);
CREATE TABLE public.device_selectors (
    device text NOT NULL COLLATE pg_catalog."C",
    selector_id bigint NOT NULL
);
CREATE TABLE public.events (
    task_id uuid NOT NULL,
    seq bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    attempt integer NOT NULL,
    actor text NOT NULL,
    body jsonb NOT NULL,
    CONSTRAINT events_seq_check CHECK ((seq > 0))
);
CREATE SEQUENCE public.fences
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.leases (
    device text NOT NULL COLLATE pg_catalog."C",
    task_id uuid NOT NULL,
    fence bigint DEFAULT nextval('public.fences'::regclass) NOT NULL,
    worker_id uuid NOT NULL,
    claimed boolean DEFAULT false NOT NULL,
    input_sent boolean DEFAULT false NOT NULL,
    last_entry bigint DEFAULT 0 NOT NULL,
    active_at timestamp with time zone DEFAULT now(),
    pause_expired boolean DEFAULT false NOT NULL,
    sealed_answer bytea,
    assigned_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.models (
    name text NOT NULL COLLATE pg_catalog."C",
    spec jsonb NOT NULL,
    sealed_key bytea,
    CONSTRAINT models_spec_check CHECK ((NOT (spec ? 'api_key'::text)))
);
CREATE TABLE public.recordings (
    id uuid NOT NULL,
    namespace text NOT NULL,
    platform text NOT NULL,
    goal text NOT NULL,
    goal_digest bytea NOT NULL,
    version integer NOT NULL,
    course jsonb NOT NULL,
    frame jsonb NOT NULL,
    task_id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT recordings_version_check CHECK ((version > 0))
);
CREATE TABLE public.schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    token_id uuid NOT NULL,
    request jsonb NOT NULL,
    next_at timestamp with time zone,
    last_firing jsonb
);
CREATE TABLE public.secrets (
    name text NOT NULL COLLATE pg_catalog."C",
    sealed bytea NOT NULL,
    tokens text[],
    labels jsonb NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.selectors (
    id bigint NOT NULL,
    labels jsonb NOT NULL,
    digest bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.selectors ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.selectors_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sessions (
    hash bytea NOT NULL,
    token_hash bytea NOT NULL,
    is_link boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sweep_clock (
    only_row boolean DEFAULT true NOT NULL,
    swept_at timestamp with time zone NOT NULL,
    quiet_until timestamp with time zone NOT NULL,
    CONSTRAINT sweep_clock_only_row_check CHECK (only_row)
);
CREATE TABLE public.task_apps (
    task_id uuid NOT NULL,
    name text NOT NULL,
    digest text NOT NULL
);
CREATE TABLE public.webhooks (
    name text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    events text[] NOT NULL,
    sealed_secret bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.workers (
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	access	2026-12-29 17:42:50.217246+00	t	\\x0d874f8afa34e90157938d1261d7f320ba6f00f16f4f32d8ed8c3569f1daa21e0cd1e7f4911327c12293ea9963fa2964	17851474
2	devices	2026-12-29 17:42:50.236405+00	t	\\x141d8f0523be22255327c272641dbeb93153d62e948b776c5396c520c1ef3c62d274288cad30a2dc884e2168e9187898	19639556
3	batches	2026-12-29 17:42:50.257163+00	t	\\x0422126947fda3354e71167368d7f7e69777d6cf8c6b2905f45a3b5fe4e8d13d53b7037909ec94c892b2009eb6154445	31714369
4	tasks	2026-12-29 17:42:50.289563+00	t	\\x300702066b9e61d3b1bda65d7144031fc7e1ff59243a7f16dd5b950642feef59693e2daedba2d40724558dfa992c1a6d	122912497
5	apps	2026-12-29 17:42:50.413926+00	t	\\x5bb04fab26c5fce012a04a5c1a6ff578ad54c67167ec1157663d336c309f8267d5539c6e097c18b4cf36f0a25feb9c49	26121312
6	recordings	2026-12-29 17:42:50.441314+00	t	\\x53d17e86a35ed2510aca4cfe8ccfdb69bf097cbee156d20edf4d147866ea5be535cb7c3f8a99226e82b4f0c7bd5d70a9	11188320
7	audit	2026-12-29 17:42:50.456663+00	t	\\x1014534bb0c8a4b027096671a59c7b66c818ecad84a8d15c1c765f6d88fd0981bacee945a8af2cbbdd1157feb5674512	54718985
\.
COPY public.actions (id, task_id, fence, actor, key_hash, request_hash, expires_at, request, step, result) FROM stdin;
01a2c2e5-ee93-75bc-bff0-ec98dc151655	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4	admin	\N	\N	2026-12-29 17:43:58.450395+00	\N	1	{"step": 1, "timings": {"total_ms": 236, "locate_ms": 0, "settle_ms": 212, "perform_ms": 1}, "verdict": "progressed", "action_id": "01a2c2e5-ee93-75bc-bff0-ec98dc151655", "screenshots": {"after": "4-0002.jpg", "before": "4-0001.jpg"}}
01a2c2e5-efba-7243-9311-b74f44156705	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4	admin	\N	\N	2026-12-29 17:43:58.745361+00	\N	2	{"step": 2, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 375, "y": 408, "at_ms": 0}, {"x": 375, "y": 408, "at_ms": 44}]}]}, "timings": {"total_ms": 250, "locate_ms": 0, "settle_ms": 196, "perform_ms": 43}, "verdict": "progressed", "action_id": "01a2c2e5-efba-7243-9311-b74f44156705", "screenshots": {"after": "4-0003.jpg", "before": "4-0002.jpg"}}
01a2c2e5-f0ec-76bb-9c3b-2da216fc2f7c	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4	admin	\N	\N	infinity	\N	3	{"step": 3, "timings": {"total_ms": 9, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "action_id": "01a2c2e5-f0ec-76bb-9c3b-2da216fc2f7c", "screenshots": {"after": "4-0003.jpg", "before": "4-0003.jpg"}}
\.
COPY public.app_files (digest, object, bytes, uploaded_at) FROM stdin;
\.
COPY public.apps (name, digest, token_id, uploaded_at) FROM stdin;
\.
COPY public.artifacts (task_id, name, bytes) FROM stdin;
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0001.jpg	6685
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0002.jpg	7009
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0003.jpg	6143
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0004.jpg	6203
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0005.jpg	7009
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0006.jpg	7025
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0007.jpg	5951
01a2c2e5-d539-7657-834c-a4b06c7afdee	1-0008.jpg	6685
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0001.jpg	6685
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0002.jpg	6231
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0003.jpg	6683
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0004.jpg	6391
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0005.jpg	6315
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0006.jpg	6562
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2-0007.jpg	6685
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	question-01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f.jpg	6685
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	3-0001.jpg	6685
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4-0001.jpg	6685
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4-0002.jpg	7009
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4-0003.jpg	6203
\.
COPY public.audit (seq, at, actor, type, subject, data) FROM stdin;
1	2026-12-29 17:42:50.558302+00	system	token.created	admin	{"role": "admin"}
2	2026-12-29 17:42:50.561161+00	system	token.created	worker	{"role": "worker"}
3	2026-12-29 17:42:51.180885+00	system	device.online	sim-ios-1	{"labels": {"model": "Simulated iPhone", "platform": "ios", "simulated": "true", "os_version": "18.0"}}
4	2026-12-29 17:42:51.190155+00	worker	device.attached	sim-ios-1	{"fault": null, "labels": {"model": "Simulated iPhone", "platform": "ios", "simulated": "true", "os_version": "18.0"}}
5	2026-12-29 17:42:51.240068+00	admin	session.linked	admin	{}
6	2026-12-29 17:42:51.896403+00	admin	secret.stored	shop_password	{"labels": {}, "tokens": null}
7	2026-12-29 17:42:51.964307+00	admin	task.queued	01a2c2e5-d539-7657-834c-a4b06c7afdee	{"name": "Dark theme"}
8	2026-12-29 17:42:52.007766+00	worker	task.started	01a2c2e5-d539-7657-834c-a4b06c7afdee	{"name": "Dark theme", "device": "sim-ios-1"}
9	2026-12-29 17:42:55.569692+00	worker	task.succeeded	01a2c2e5-d539-7657-834c-a4b06c7afdee	{"name": "Dark theme", "device": "sim-ios-1", "summary": null}
10	2026-12-29 17:42:55.610578+00	admin	task.queued	01a2c2e5-e37a-7798-b7f4-189b9d59ad49	{"name": "Sign in"}
11	2026-12-29 17:42:55.627111+00	worker	task.started	01a2c2e5-e37a-7798-b7f4-189b9d59ad49	{"name": "Sign in", "device": "sim-ios-1"}
12	2026-12-29 17:42:57.652244+00	worker	task.succeeded	01a2c2e5-e37a-7798-b7f4-189b9d59ad49	{"name": "Sign in", "device": "sim-ios-1", "summary": null}
13	2026-12-29 17:42:57.688168+00	admin	task.queued	01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	{}
14	2026-12-29 17:42:57.719983+00	worker	task.started	01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	{"device": "sim-ios-1"}
15	2026-12-29 17:42:57.839485+00	worker	task.waiting	01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	{"device": "sim-ios-1", "question": {"id": "01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f", "kind": "other", "text": "Which one?", "action": null, "secret": false, "screenshot": "question-01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f.jpg", "needs_approval": false}}
16	2026-12-29 17:42:58.02339+00	admin	task.resumed	01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	{"text": "That one", "device": "sim-ios-1", "policy": null, "approve": null, "question_id": "01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f"}
17	2026-12-29 17:42:58.091778+00	worker	task.failed	01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	{"error": {"code": "step_failed", "message": "step 2 (check that \\"Nowhere\\" shows): no element matches \\"Nowhere\\"; nearest: button \\"Notes\\", button \\"Crasher\\", text \\"Home\\", button \\"Settings\\", button \\"Lab\\""}, "device": "sim-ios-1"}
18	2026-12-29 17:42:58.121835+00	admin	task.queued	01a2c2e5-ed49-701e-b116-ae8a153a815a	{"name": "Rare actions"}
19	2026-12-29 17:42:58.260681+00	admin	task.cancelled	01a2c2e5-ed49-701e-b116-ae8a153a815a	{"name": "Rare actions"}
20	2026-12-29 17:42:58.327374+00	admin	task.queued	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{}
21	2026-12-29 17:42:58.367145+00	worker	task.started	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{"device": "sim-ios-1"}
22	2026-12-29 17:42:58.474311+00	admin	step.intent	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{"step": 1, "phase": "main", "action": {"app": "settings", "action": "launch_app"}, "device": "sim-ios-1", "purpose": "launch settings", "action_id": "01a2c2e5-ee93-75bc-bff0-ec98dc151655", "sends_input": true}
23	2026-12-29 17:42:58.759441+00	admin	step.intent	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{"step": 2, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "Display"}}, "device": "sim-ios-1", "element": "text \\"Display\\"", "purpose": "tap \\"Display\\"", "action_id": "01a2c2e5-efba-7243-9311-b74f44156705", "sends_input": true}
24	2026-12-29 17:42:59.063662+00	admin	step.intent	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{"step": 3, "phase": "main", "action": {"action": "done", "success": true}, "device": "sim-ios-1", "purpose": "finish", "action_id": "01a2c2e5-f0ec-76bb-9c3b-2da216fc2f7c", "sends_input": false}
25	2026-12-29 17:42:59.092809+00	worker	task.succeeded	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	{"device": "sim-ios-1", "summary": null}
26	2026-12-29 17:42:59.131116+00	admin	recording.saved	01a2c2e5-f138-713a-b207-23a8daee785d	{"task_id": "01a2c2e5-ee17-76b8-9fac-eefc98adf23b"}
27	2026-12-29 17:42:59.173642+00	admin	schedule.stored	yearly	{"cron": "0 2 1 7 *", "paused": false}
28	2026-12-29 17:42:59.23482+00	admin	webhook.created	chat	{"events": ["task.cancelled"]}
29	2026-12-29 17:42:59.317253+00	system	device.offline	sim-ios-1	{"labels": {"model": "Simulated iPhone", "platform": "ios", "simulated": "true", "os_version": "18.0"}}
30	2026-12-29 17:42:59.317714+00	worker	device.detached	sim-ios-1	{}
31	2026-12-29 17:43:00.287002+00	admin	session.linked	admin	{}
\.
COPY public.audit_outbox (id, at, actor, type, subject, data) FROM stdin;
\.
COPY public.batch_lanes (batch_id, selector_id, stranded_at) FROM stdin;
\.
COPY public.batches (id, token_id, idempotency_key, request_hash, name, concurrency, fail_fast, each_device, device_wait_s, schedule, due_at, cancelled_by, created_at, finished_at) FROM stdin;
\.
COPY public.deliveries (webhook, seq, id, entry, status, attempts, next_at, created_at) FROM stdin;
\.
COPY public.device_selectors (device, selector_id) FROM stdin;
sim-ios-1	1
sim-ios-1	2
\.
COPY public.devices (name, token_id, worker_id, attached, fault, losses, quarantine, drained, leaving, leased, hardware_id, simulated, facts, worker_labels, admin_labels, settings) FROM stdin;
sim-ios-1	01a2c2e5-cfc0-769a-a2bf-93f6dff09ee9	ec870a78-db58-0803-af48-4f3ede15ccd4	f	\N	0	\N	f	f	f	ios:01A2C2E5-CE0C-7215-BADC-07149E127A99	t	{"apps": ["canvas", "crasher", "lab", "notes", "settings", "shop"], "labels": {"model": "Simulated iPhone", "os_version": "18.0"}, "displays": [{"size": {"width": 750, "height": 1334}, "index": 0, "label": "screen", "scale": 2.0, "origin": {"x": 0, "y": 0}, "primary": true}], "platform": "ios", "simulated": true, "hardware_id": "ios:01A2C2E5-CE0C-7215-BADC-07149E127A99", "permissions": {}, "capabilities": ["screenshot", "elements", "pointer", "keyboard", "apps", "links"], "has_unlisted_apps": true}	{"model": "Simulated iPhone", "platform": "ios", "simulated": "true", "os_version": "18.0"}	{}	{}
\.
COPY public.events (task_id, seq, at, attempt, actor, body) FROM stdin;
01a2c2e5-d539-7657-834c-a4b06c7afdee	1	2026-12-29 17:42:51.964307+00	1	admin	{"data": {}, "type": "task.queued"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	2	2026-12-29 17:42:52.007766+00	1	worker	{"data": {"device": "sim-ios-1"}, "type": "task.started"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	3	2026-12-29 17:42:52.043446+00	1	worker	{"data": {"step": 1, "phase": "setup", "action": {"app": "settings", "action": "launch_app"}, "purpose": "launch settings", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	4	2026-12-29 17:42:52.367591+00	1	worker	{"data": {"step": 1, "timings": {"total_ms": 316, "locate_ms": 0, "settle_ms": 249, "perform_ms": 1}, "verdict": "progressed", "screenshots": {"after": "1-0002.jpg", "before": "1-0001.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	5	2026-12-29 17:42:52.389386+00	1	worker	{"data": {"step": 2, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "Display"}}, "element": "text \\"Display\\"", "purpose": "tap \\"Display\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	6	2026-12-29 17:42:52.690483+00	1	worker	{"data": {"step": 2, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 372, "y": 402, "at_ms": 0}, {"x": 372, "y": 402, "at_ms": 44}]}]}, "timings": {"total_ms": 291, "locate_ms": 0, "settle_ms": 229, "perform_ms": 43}, "verdict": "progressed", "screenshots": {"after": "1-0003.jpg", "before": "1-0002.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	7	2026-12-29 17:42:52.712844+00	1	worker	{"data": {"step": 3, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "Dark theme", "checked": false}, "optional": true}, "element": "switch \\"Dark theme\\"", "purpose": "tap unchecked \\"Dark theme\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	8	2026-12-29 17:42:53.096405+00	1	worker	{"data": {"step": 3, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 370, "y": 300, "at_ms": 0}, {"x": 370, "y": 300, "at_ms": 51}]}]}, "timings": {"total_ms": 388, "locate_ms": 0, "settle_ms": 234, "perform_ms": 131}, "verdict": "progressed", "screenshots": {"after": "1-0004.jpg", "before": "1-0003.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	9	2026-12-29 17:42:53.113081+00	1	worker	{"data": {"step": 4, "phase": "main", "action": {"action": "assert", "target": {"text": "Dark theme", "checked": true}, "visible": true, "timeout_ms": 5000}, "purpose": "check that checked \\"Dark theme\\" shows", "sends_input": false}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	10	2026-12-29 17:42:53.132064+00	1	worker	{"data": {"step": 4, "timings": {"total_ms": 16, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "screenshots": {"after": "1-0004.jpg", "before": "1-0004.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	11	2026-12-29 17:42:53.148215+00	1	worker	{"data": {"step": 5, "phase": "main", "action": {"keys": ["back"], "action": "press_key"}, "purpose": "press back", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	12	2026-12-29 17:42:53.699766+00	1	worker	{"data": {"step": 5, "notes": ["an iPhone has no back key, so this was a swipe from the left edge"], "timings": {"total_ms": 545, "locate_ms": 0, "settle_ms": 221, "perform_ms": 304}, "verdict": "progressed", "screenshots": {"after": "1-0005.jpg", "before": "1-0004.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	13	2026-12-29 17:42:53.711462+00	1	worker	{"data": {"step": 6, "phase": "main", "action": {"action": "scroll_to", "target": {"text": "About phone"}, "direction": "down"}, "purpose": "scroll down to \\"About phone\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	14	2026-12-29 17:42:55.043714+00	1	worker	{"data": {"step": 6, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 375, "y": 991, "at_ms": 0}, {"x": 386, "y": 969, "at_ms": 34}, {"x": 411, "y": 909, "at_ms": 68}, {"x": 438, "y": 823, "at_ms": 102}, {"x": 455, "y": 721, "at_ms": 136}, {"x": 455, "y": 613, "at_ms": 171}, {"x": 438, "y": 511, "at_ms": 205}, {"x": 411, "y": 425, "at_ms": 239}, {"x": 386, "y": 365, "at_ms": 273}, {"x": 375, "y": 343, "at_ms": 308}, {"x": 375, "y": 343, "at_ms": 418}]}]}, "timings": {"total_ms": 1328, "locate_ms": 0, "settle_ms": 458, "perform_ms": 846}, "verdict": "progressed", "screenshots": {"after": "1-0006.jpg", "before": "1-0005.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	15	2026-12-29 17:42:55.053248+00	1	worker	{"data": {"step": 7, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "About phone"}}, "element": "text \\"About phone\\"", "purpose": "tap \\"About phone\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	16	2026-12-29 17:42:55.326276+00	1	worker	{"data": {"step": 7, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 376, "y": 1294, "at_ms": 0}, {"x": 376, "y": 1294, "at_ms": 45}]}]}, "timings": {"total_ms": 273, "locate_ms": 0, "settle_ms": 219, "perform_ms": 43}, "verdict": "progressed", "screenshots": {"after": "1-0007.jpg", "before": "1-0006.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	17	2026-12-29 17:42:55.337562+00	1	worker	{"data": {"step": 8, "phase": "main", "action": {"all": false, "into": "build", "action": "read", "append": false, "target": {"text": "Build"}}, "purpose": "read \\"Build\\" into build", "sends_input": false}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	18	2026-12-29 17:42:55.346734+00	1	worker	{"data": {"step": 8, "output": {"build": "Build 42"}, "timings": {"total_ms": 12, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "screenshots": {"after": "1-0007.jpg", "before": "1-0007.jpg"}}, "type": "step.result"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	19	2026-12-29 17:42:55.352539+00	1	worker	{"data": {"step": 9, "phase": "teardown", "action": {"app": "settings", "action": "terminate_app"}, "purpose": "end settings", "sends_input": true}, "type": "step.intent"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	21	2026-12-29 17:42:55.569692+00	1	worker	{"data": {"summary": null}, "type": "task.succeeded"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	1	2026-12-29 17:42:55.610578+00	1	admin	{"data": {}, "type": "task.queued"}
01a2c2e5-d539-7657-834c-a4b06c7afdee	20	2026-12-29 17:42:55.558331+00	1	worker	{"data": {"step": 9, "timings": {"total_ms": 199, "locate_ms": 0, "settle_ms": 181, "perform_ms": 1}, "verdict": "progressed", "screenshots": {"after": "1-0008.jpg", "before": "1-0007.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	2	2026-12-29 17:42:55.627111+00	1	worker	{"data": {"device": "sim-ios-1"}, "type": "task.started"}
01a2c2e5-ed49-701e-b116-ae8a153a815a	1	2026-12-29 17:42:58.121835+00	1	admin	{"data": {}, "type": "task.queued"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	3	2026-12-29 17:42:55.638692+00	1	worker	{"data": {"step": 1, "phase": "setup", "action": {"app": "shop", "action": "launch_app"}, "purpose": "launch shop", "sends_input": true}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	4	2026-12-29 17:42:55.875307+00	1	worker	{"data": {"step": 1, "timings": {"total_ms": 236, "locate_ms": 0, "settle_ms": 208, "perform_ms": 1}, "verdict": "progressed", "screenshots": {"after": "2-0002.jpg", "before": "2-0001.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	5	2026-12-29 17:42:55.891836+00	1	worker	{"data": {"step": 2, "phase": "main", "action": {"text": "ann@example.com", "clear": false, "action": "input_text", "target": {"text": "Email"}}, "element": "textbox \\"Email\\"", "purpose": "type \\"ann@example.com\\" into \\"Email\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	2	2026-12-29 17:42:57.719983+00	1	worker	{"data": {"device": "sim-ios-1"}, "type": "task.started"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	2	2026-12-29 17:42:58.367145+00	1	worker	{"data": {"device": "sim-ios-1"}, "type": "task.started"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	3	2026-12-29 17:42:58.474311+00	1	admin	{"data": {"step": 1, "phase": "main", "action": {"app": "settings", "action": "launch_app"}, "purpose": "launch settings", "action_id": "01a2c2e5-ee93-75bc-bff0-ec98dc151655", "sends_input": true}, "type": "step.intent"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	8	2026-12-29 17:42:59.074381+00	1	worker	{"data": {"step": 3, "timings": {"total_ms": 9, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "action_id": "01a2c2e5-f0ec-76bb-9c3b-2da216fc2f7c", "screenshots": {"after": "4-0003.jpg", "before": "4-0003.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	6	2026-12-29 17:42:56.17362+00	1	worker	{"data": {"step": 2, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 378, "y": 195, "at_ms": 0}, {"x": 378, "y": 195, "at_ms": 44}]}]}, "timings": {"total_ms": 277, "locate_ms": 0, "settle_ms": 210, "perform_ms": 47}, "verdict": "progressed", "screenshots": {"after": "2-0003.jpg", "before": "2-0002.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	11	2026-12-29 17:42:56.983669+00	1	worker	{"data": {"step": 5, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"element": 5}, "purpose": "grant a permission"}, "element": "button \\"Allow\\"", "purpose": "grant a permission", "sends_input": true}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	13	2026-12-29 17:42:57.380514+00	1	worker	{"data": {"step": 6, "phase": "main", "action": {"all": false, "into": "greeting", "action": "read", "append": false, "target": {"text": "Hello, ann@example.com"}}, "purpose": "read \\"Hello, ann@example.com\\" into greeting", "sends_input": false}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	16	2026-12-29 17:42:57.642007+00	1	worker	{"data": {"step": 7, "timings": {"total_ms": 238, "locate_ms": 0, "settle_ms": 215, "perform_ms": 1}, "verdict": "progressed", "screenshots": {"after": "2-0007.jpg", "before": "2-0006.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	7	2026-12-29 17:42:56.180944+00	1	worker	{"data": {"step": 3, "phase": "main", "action": {"text": "{{secret.shop_password}}", "clear": false, "action": "input_text", "target": {"text": "Password"}}, "element": "textbox \\"Password\\"", "purpose": "type \\"{{secret.shop_password}}\\" into \\"Password\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	9	2026-12-29 17:42:56.583505+00	1	worker	{"data": {"step": 4, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "Sign in"}}, "element": "button \\"Sign in\\"", "purpose": "tap \\"Sign in\\"", "sends_input": true}, "type": "step.intent"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	1	2026-12-29 17:42:57.688168+00	1	admin	{"data": {}, "type": "task.queued"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	5	2026-12-29 17:42:58.02339+00	1	admin	{"data": {"text": "That one", "policy": null, "approve": null, "question_id": "01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f"}, "type": "task.resumed"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	7	2026-12-29 17:42:58.075248+00	1	worker	{"data": {"step": 2, "phase": "main", "action": {"action": "assert", "target": {"text": "Nowhere"}, "visible": true, "timeout_ms": 0}, "purpose": "check that \\"Nowhere\\" shows", "sends_input": false}, "type": "step.intent"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	7	2026-12-29 17:42:59.063662+00	1	admin	{"data": {"step": 3, "phase": "main", "action": {"action": "done", "success": true}, "purpose": "finish", "action_id": "01a2c2e5-f0ec-76bb-9c3b-2da216fc2f7c", "sends_input": false}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	8	2026-12-29 17:42:56.572994+00	1	worker	{"data": {"step": 3, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 373, "y": 300, "at_ms": 0}, {"x": 373, "y": 300, "at_ms": 48}]}]}, "timings": {"total_ms": 389, "locate_ms": 0, "settle_ms": 199, "perform_ms": 161}, "verdict": "progressed", "screenshots": {"after": "2-0004.jpg", "before": "2-0003.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	10	2026-12-29 17:42:56.968182+00	1	worker	{"data": {"step": 4, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 372, "y": 406, "at_ms": 0}, {"x": 372, "y": 406, "at_ms": 51}]}]}, "timings": {"total_ms": 379, "locate_ms": 0, "settle_ms": 186, "perform_ms": 167}, "verdict": "progressed", "screenshots": {"after": "2-0005.jpg", "before": "2-0004.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	12	2026-12-29 17:42:57.371813+00	1	worker	{"data": {"step": 5, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 375, "y": 192, "at_ms": 0}, {"x": 375, "y": 192, "at_ms": 46}]}]}, "timings": {"total_ms": 386, "locate_ms": 0, "settle_ms": 191, "perform_ms": 157}, "verdict": "progressed", "screenshots": {"after": "2-0006.jpg", "before": "2-0005.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	14	2026-12-29 17:42:57.392749+00	1	worker	{"data": {"step": 6, "output": {"greeting": "Hello, ann@example.com"}, "timings": {"total_ms": 11, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "screenshots": {"after": "2-0006.jpg", "before": "2-0006.jpg"}}, "type": "step.result"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	3	2026-12-29 17:42:57.728959+00	1	worker	{"data": {"step": 1, "phase": "main", "action": {"into": "which", "action": "ask_human", "secret": false, "question": "Which one?"}, "purpose": "ask \\"Which one?\\"", "sends_input": false}, "type": "step.intent"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	9	2026-12-29 17:42:58.091778+00	1	worker	{"data": {"error": {"code": "step_failed", "message": "step 2 (check that \\"Nowhere\\" shows): no element matches \\"Nowhere\\"; nearest: button \\"Notes\\", button \\"Crasher\\", text \\"Home\\", button \\"Settings\\", button \\"Lab\\""}}, "type": "task.failed"}
01a2c2e5-ed49-701e-b116-ae8a153a815a	2	2026-12-29 17:42:58.260681+00	1	admin	{"data": {}, "type": "task.cancelled"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	4	2026-12-29 17:42:58.709026+00	1	worker	{"data": {"step": 1, "timings": {"total_ms": 236, "locate_ms": 0, "settle_ms": 212, "perform_ms": 1}, "verdict": "progressed", "action_id": "01a2c2e5-ee93-75bc-bff0-ec98dc151655", "screenshots": {"after": "4-0002.jpg", "before": "4-0001.jpg"}}, "type": "step.result"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	15	2026-12-29 17:42:57.399991+00	1	worker	{"data": {"step": 7, "phase": "teardown", "action": {"app": "shop", "action": "terminate_app"}, "purpose": "end shop", "sends_input": true}, "type": "step.intent"}
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	17	2026-12-29 17:42:57.652244+00	1	worker	{"data": {"summary": null}, "type": "task.succeeded"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	4	2026-12-29 17:42:57.839485+00	1	worker	{"data": {"question": {"id": "01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f", "kind": "other", "text": "Which one?", "action": null, "secret": false, "screenshot": "question-01a2c2e5-ebc5-70d4-b1ce-b55d1a296d2f.jpg", "needs_approval": false}}, "type": "task.waiting"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	8	2026-12-29 17:42:58.083532+00	1	worker	{"data": {"step": 2, "error": {"code": "step_failed", "message": "no element matches \\"Nowhere\\"; nearest: button \\"Notes\\", button \\"Crasher\\", text \\"Home\\", button \\"Settings\\", button \\"Lab\\""}, "timings": {"total_ms": 8, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "screenshots": {"after": "3-0001.jpg", "before": "3-0001.jpg"}}, "type": "step.result"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	5	2026-12-29 17:42:58.759441+00	1	admin	{"data": {"step": 2, "phase": "main", "action": {"action": "tap", "button": "left", "target": {"text": "Display"}}, "element": "text \\"Display\\"", "purpose": "tap \\"Display\\"", "action_id": "01a2c2e5-efba-7243-9311-b74f44156705", "sends_input": true}, "type": "step.intent"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	9	2026-12-29 17:42:59.092809+00	1	worker	{"data": {"summary": null}, "type": "task.succeeded"}
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	6	2026-12-29 17:42:58.048786+00	1	worker	{"data": {"step": 1, "notes": ["a person answered \\"That one\\""], "output": {"which": "That one"}, "timings": {"total_ms": 317, "locate_ms": 0, "settle_ms": 0, "perform_ms": 0}, "screenshots": {"after": "3-0001.jpg", "before": null}}, "type": "step.result"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	1	2026-12-29 17:42:58.327374+00	1	admin	{"data": {}, "type": "task.queued"}
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	6	2026-12-29 17:42:59.015884+00	1	worker	{"data": {"step": 2, "screen": {"width": 750, "height": 1334}, "gesture": {"button": "left", "strokes": [{"points": [{"x": 375, "y": 408, "at_ms": 0}, {"x": 375, "y": 408, "at_ms": 44}]}]}, "timings": {"total_ms": 250, "locate_ms": 0, "settle_ms": 196, "perform_ms": 43}, "verdict": "progressed", "action_id": "01a2c2e5-efba-7243-9311-b74f44156705", "screenshots": {"after": "4-0003.jpg", "before": "4-0002.jpg"}}, "type": "step.result"}
\.
COPY public.leases (device, task_id, fence, worker_id, claimed, input_sent, last_entry, active_at, pause_expired, sealed_answer, assigned_at, expires_at) FROM stdin;
\.
COPY public.models (name, spec, sealed_key) FROM stdin;
\.
COPY public.recordings (id, namespace, platform, goal, goal_digest, version, course, frame, task_id, created_at) FROM stdin;
01a2c2e5-f138-713a-b207-23a8daee785d	@admin	ios	Open {{page}}	\\x934e4de52fa87e8f9ea02bcc09d33eb630bcf4fc24b87c43f0edfde0c661b4bf	1	{"end": {"lacks": [{"role": "dialog"}], "shows": [{"role": "text", "text": "{{page}}", "match": "exact"}, {"role": "switch", "text": "Dark theme", "match": "exact", "checked": true}, {"role": "switch", "text": "Adaptive brightness", "match": "exact", "checked": false}, {"role": "button", "text": "Back", "match": "exact"}], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0003.jpg"}, "steps": [{"step": {"app": "settings", "action": "launch_app"}, "before": {"lacks": [], "shows": [], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0001.jpg"}, "concern": null}, {"step": {"action": "tap", "button": "left", "target": {"role": "text", "text": "{{page}}", "match": "exact"}}, "before": {"lacks": [{"role": "dialog"}], "shows": [{"role": "text", "text": "Settings", "match": "exact"}], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0002.jpg"}, "concern": null}], "pinned": {}, "screen": {"width": 375, "height": 667}, "needs_model": null}	{}	01a2c2e5-ee17-76b8-9fac-eefc98adf23b	2026-12-29 17:42:59.125063+00
\.
COPY public.schedules (name, token_id, request, next_at, last_firing) FROM stdin;
yearly	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	{"cron": "0 2 1 7 *", "batch": {"name": "phone.yaml", "tasks": [{"name": "Dark theme", "setup": [{"app": "settings", "action": "launch_app"}], "steps": [{"action": "tap", "button": "left", "target": {"text": "Display"}}, {"action": "tap", "button": "left", "target": {"text": "Dark theme", "checked": false}, "optional": true}, {"action": "assert", "target": {"text": "Dark theme", "checked": true}, "visible": true, "timeout_ms": 5000}, {"keys": ["back"], "action": "press_key"}, {"action": "scroll_to", "target": {"text": "About phone"}, "direction": "down"}, {"action": "tap", "button": "left", "target": {"text": "About phone"}}, {"all": false, "into": "build", "action": "read", "append": false, "target": {"text": "Build"}}], "labels": {"simulated": "true"}, "teardown": [{"app": "settings", "action": "terminate_app"}]}], "device_wait_s": 300}, "time_zone": "Europe/Berlin"}	2027-07-01 00:00:00+00	\N
\.
COPY public.secrets (name, sealed, tokens, labels, updated_at) FROM stdin;
shop_password	\\x70013fdcb879cfa0a7b82a301b019e3ffe8812f366a7093225ca86989ce42d94c0a737c21a91d19fd6	\N	{}	2026-12-29 17:42:51.894474+00
\.
COPY public.selectors (id, labels, digest, created_at) FROM stdin;
1	{"simulated": "true"}	\\x469d7c4ec31b6a86edb97ff740580c5b79c416c625603963f95fb3536c01bfa7	2026-12-29 17:42:51.964307+00
2	{}	\\x44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a	2026-12-29 17:42:57.688168+00
3	{"@name": "absent"}	\\xa47da2a201f3b3b782a40f7ccf3d4ff4e25c574a6c7661c901f1aa0420046887	2026-12-29 17:42:58.121835+00
\.
COPY public.sessions (hash, token_hash, is_link, expires_at) FROM stdin;
\\x8e21818286dd888db5606a4df3f295d9f6d561b331241c0fd8d6cf4775dfdd29	\\xcc2ecd6e3983f8bb47b05a51a19e0ec9e95d15fff81999cb9d428da7ecde088f	t	2026-12-29 18:42:51.239109+00
\\x23de7306a861975b9ec4cac9b89737716bce11a43d5fdb333112c25368c886c5	\\xcc2ecd6e3983f8bb47b05a51a19e0ec9e95d15fff81999cb9d428da7ecde088f	t	2026-12-29 18:43:00.285192+00
\.
COPY public.sweep_clock (only_row, swept_at, quiet_until) FROM stdin;
t	2026-12-29 17:42:59.794319+00	2026-12-29 17:42:50.289563+00
\.
COPY public.task_apps (task_id, name, digest) FROM stdin;
\.
COPY public.tasks (id, token_id, idempotency_key, request_hash, request, title, batch_id, holder, status, queue_state, selector_id, priority, eligible_at, deadline, time_left, question, amendments, cancel_requested, device, attempt, free_requeues, steps_taken, seed, output, summary, error, course, model_calls, input_tokens, output_tokens, cost_usd, created_at, started_at, finished_at) FROM stdin;
01a2c2e5-d539-7657-834c-a4b06c7afdee	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	01a2c2e5-d530-73b0-81cc-8e8f45969830	\\xe75e6e5cc805a219f9f16cd8f1639344782bf43cf9bc4bd611764299ee35d110	{"name": "Dark theme", "setup": [{"app": "settings", "action": "launch_app"}], "steps": [{"action": "tap", "button": "left", "target": {"text": "Display"}}, {"action": "tap", "button": "left", "target": {"text": "Dark theme", "checked": false}, "optional": true}, {"action": "assert", "target": {"text": "Dark theme", "checked": true}, "visible": true, "timeout_ms": 5000}, {"keys": ["back"], "action": "press_key"}, {"action": "scroll_to", "target": {"text": "About phone"}, "direction": "down"}, {"action": "tap", "button": "left", "target": {"text": "About phone"}}, {"all": false, "into": "build", "action": "read", "append": false, "target": {"text": "Build"}}], "labels": {"simulated": "true"}, "teardown": [{"app": "settings", "action": "terminate_app"}]}	Dark theme	\N	\N	succeeded	\N	\N	0	2026-12-29 17:42:51.964307+00	\N	\N	\N	{}	f	sim-ios-1	1	0	9	539055642	{"build": "Build 42"}	\N	\N	\N	0	0	0	0	2026-12-29 17:42:51.964307+00	2026-12-29 17:42:52.005495+00	2026-12-29 17:42:55.569081+00
01a2c2e5-ed49-701e-b116-ae8a153a815a	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	nightly	\\xf3f615039ee93f7beb2116377f9d5ed999bb69fb61e1611efd72dc9037e873cf	{"name": "Rare actions", "steps": [{"action": "double_tap", "button": "left", "target": {"id": "a", "index": 1, "match": "regex"}, "interval_ms": 80}, {"action": "long_press", "button": "left", "target": {"role": "button", "within": {"text": "{{page}}"}}, "duration_ms": 1200}, {"action": "move", "target": {"describe": "a cog"}}, {"to": {"text": "A"}, "from": {"x": 1, "y": 2}, "action": "swipe", "duration_ms": 500}, {"to": {"x": 1, "y": 2}, "from": {"text": "A"}, "action": "drag", "duration_ms": 500}, {"action": "scroll", "direction": "down"}, {"app": "a", "action": "uninstall_app"}, {"app": "a", "action": "clear_app"}, {"url": "https://example.com", "action": "open_url"}, {"action": "wait", "duration_ms": 1}, {"action": "wait_for", "target": {"text": "A"}, "visible": true, "timeout_ms": 30000}, {"into": "which", "action": "ask_human", "secret": false, "question": "Which one?"}, {"max": 2, "steps": [{"note": "n", "action": "remember"}], "action": "repeat"}], "device": "absent", "secrets": ["shop_password"], "metadata": {"suite": "nightly"}, "priority": 1, "variables": {"page": "Display"}}	Rare actions	\N	\N	cancelled	\N	\N	1	2026-12-29 17:42:58.121835+00	\N	\N	\N	{}	t	\N	1	0	0	\N	{}	\N	\N	\N	0	0	0	0	2026-12-29 17:42:58.121835+00	\N	2026-12-29 17:42:58.260037+00
01a2c2e5-eb98-74ec-83fc-f8cfacff50d8	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	\N	\N	{"steps": [{"into": "which", "action": "ask_human", "secret": false, "question": "Which one?"}, {"action": "assert", "target": {"text": "Nowhere"}, "visible": true, "timeout_ms": 0}]}	\N	\N	\N	failed	\N	\N	0	2026-12-29 17:42:57.688168+00	\N	00:15:01.88221	\N	{}	f	sim-ios-1	1	0	2	575740981	{"which": "That one"}	\N	{"code": "step_failed", "message": "step 2 (check that \\"Nowhere\\" shows): no element matches \\"Nowhere\\"; nearest: button \\"Notes\\", button \\"Crasher\\", text \\"Home\\", button \\"Settings\\", button \\"Lab\\""}	\N	0	0	0	0	2026-12-29 17:42:57.688168+00	2026-12-29 17:42:57.719434+00	2026-12-29 17:42:58.091191+00
01a2c2e5-e37a-7798-b7f4-189b9d59ad49	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	01a2c2e5-e377-7659-b78f-9162869570bd	\\x005aa75c3610fc3e0335f01ce4b89f9a998c7de5a1a2c69ad4c6e949b720e712	{"name": "Sign in", "setup": [{"app": "shop", "action": "launch_app"}], "steps": [{"text": "ann@example.com", "clear": false, "action": "input_text", "target": {"text": "Email"}}, {"text": "{{secret.shop_password}}", "clear": false, "action": "input_text", "target": {"text": "Password"}}, {"action": "tap", "button": "left", "target": {"text": "Sign in"}}, {"all": false, "into": "greeting", "action": "read", "append": false, "target": {"text": "Hello, ann@example.com"}}], "labels": {"simulated": "true"}, "policy": {"permissions": "allow"}, "secrets": ["shop_password"], "teardown": [{"app": "shop", "action": "terminate_app"}]}	Sign in	\N	\N	succeeded	\N	\N	0	2026-12-29 17:42:55.610578+00	\N	\N	\N	{}	f	sim-ios-1	1	0	7	4255069460	{"greeting": "Hello, ann@example.com"}	\N	\N	\N	0	0	0	0	2026-12-29 17:42:55.610578+00	2026-12-29 17:42:55.626377+00	2026-12-29 17:42:57.651543+00
01a2c2e5-ee17-76b8-9fac-eefc98adf23b	01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	\N	\N	{"manual": true, "variables": {"page": "Display"}}	\N	\N	\N	succeeded	\N	\N	0	2026-12-29 17:42:58.327374+00	\N	\N	\N	{}	f	sim-ios-1	1	0	3	1826199737	{}	\N	\N	{"end": {"lacks": [{"role": "dialog"}], "shows": [{"role": "text", "text": "{{page}}", "match": "exact"}, {"role": "switch", "text": "Dark theme", "match": "exact", "checked": true}, {"role": "switch", "text": "Adaptive brightness", "match": "exact", "checked": false}, {"role": "button", "text": "Back", "match": "exact"}], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0003.jpg"}, "steps": [{"step": {"app": "settings", "action": "launch_app"}, "before": {"lacks": [], "shows": [], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0001.jpg"}, "concern": null}, {"step": {"action": "tap", "button": "left", "target": {"role": "text", "text": "{{page}}", "match": "exact"}}, "before": {"lacks": [{"role": "dialog"}], "shows": [{"role": "text", "text": "Settings", "match": "exact"}], "waited_ms": 0, "screenshot": "/v1/tasks/01a2c2e5-ee17-76b8-9fac-eefc98adf23b/artifacts/4-0002.jpg"}, "concern": null}], "pinned": {}, "screen": {"width": 375, "height": 667}, "needs_model": null}	0	0	0	0	2026-12-29 17:42:58.327374+00	2026-12-29 17:42:58.366449+00	2026-12-29 17:42:59.09177+00
\.
COPY public.tokens (id, name, role, hash, may_answer, labels, created_at, expires_at, revoked_at) FROM stdin;
01a2c2e5-cfbc-71e4-8a33-82b67f41a0fb	admin	admin	\\xcc2ecd6e3983f8bb47b05a51a19e0ec9e95d15fff81999cb9d428da7ecde088f	t	{}	2026-12-29 17:42:50.555953+00	\N	\N
01a2c2e5-cfc0-769a-a2bf-93f6dff09ee9	worker	worker	\\x2d3c9da2784a7c38c1857e3a9c6b931bd8d0ae7457db6e40b9ce8a14f7286b95	t	{}	2026-12-29 17:42:50.560437+00	\N	\N
\.
COPY public.webhooks (name, url, events, sealed_secret, created_at) FROM stdin;
chat	http://127.0.0.1:38621/chat	{task.cancelled}	\\x558fdb1ff18ffbf89e2df7bf7cb372640172ba77db2eb5258e6b86879eef12e4431aad42d5b53667bfdcb6699fc3edd695b29e9ce446203897686edc1760e4d4f1f75e4b5bf62347f3def5c91d41	2026-12-29 17:42:59.233446+00
\.
COPY public.workers (id, expires_at) FROM stdin;
ec870a78-db58-0803-af48-4f3ede15ccd4	2026-12-29 17:43:11.973912+00
1c9c6334-e023-d5b3-9eab-cd1805623980	2026-12-29 17:43:15.108325+00
\.
SELECT pg_catalog.setval('public.audit_outbox_id_seq', 31, true);
SELECT pg_catalog.setval('public.audit_seq_seq', 31, true);
SELECT pg_catalog.setval('public.fences', 4, true);
SELECT pg_catalog.setval('public.selectors_id_seq', 3, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_task_id_actor_key_hash_key UNIQUE (task_id, actor, key_hash);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_task_id_step_key UNIQUE (task_id, step);
ALTER TABLE ONLY public.app_files
    ADD CONSTRAINT app_files_object_key UNIQUE (object);
ALTER TABLE ONLY public.app_files
    ADD CONSTRAINT app_files_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.artifacts
    ADD CONSTRAINT artifacts_pkey PRIMARY KEY (task_id, name);
ALTER TABLE ONLY public.audit_outbox
    ADD CONSTRAINT audit_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.batch_lanes
    ADD CONSTRAINT batch_lanes_pkey PRIMARY KEY (batch_id, selector_id);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_token_id_idempotency_key_key UNIQUE (token_id, idempotency_key);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (webhook, seq);
ALTER TABLE ONLY public.device_selectors
    ADD CONSTRAINT device_selectors_pkey PRIMARY KEY (device, selector_id);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_fence_key UNIQUE (fence);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (device);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_task_id_key UNIQUE (task_id);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT one_batch_a_firing UNIQUE (schedule, due_at);
ALTER TABLE ONLY public.recordings
    ADD CONSTRAINT recordings_namespace_platform_goal_digest_version_key UNIQUE (namespace, platform, goal_digest, version);
ALTER TABLE ONLY public.recordings
    ADD CONSTRAINT recordings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.selectors
    ADD CONSTRAINT selectors_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.selectors
    ADD CONSTRAINT selectors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.sweep_clock
    ADD CONSTRAINT sweep_clock_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.task_apps
    ADD CONSTRAINT task_apps_pkey PRIMARY KEY (task_id, name);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX admitted_tasks ON public.tasks USING btree (batch_id, selector_id) WHERE ((batch_id IS NOT NULL) AND (finished_at IS NULL) AND (queue_state IS DISTINCT FROM 'held'::text));
CREATE INDEX audit_by_time ON public.audit USING btree (at);
CREATE INDEX audit_of_subject ON public.audit USING btree (subject, seq);
CREATE INDEX deferred_tasks ON public.tasks USING btree (eligible_at) WHERE (queue_state = 'deferred'::text);
CREATE INDEX devices_of_selector ON public.device_selectors USING btree (selector_id, device);
CREATE INDEX devices_of_worker ON public.devices USING btree (worker_id);
CREATE INDEX due_deliveries ON public.deliveries USING btree (webhook, next_at) WHERE (next_at IS NOT NULL);
CREATE INDEX due_schedules ON public.schedules USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE INDEX ended_tasks ON public.tasks USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX events_by_time ON public.events USING btree (at);
CREATE INDEX held_tasks ON public.tasks USING btree (batch_id, selector_id, priority DESC, id) WHERE (queue_state = 'held'::text);
CREATE INDEX idle_devices ON public.devices USING btree (simulated, name) WHERE idle;
CREATE INDEX lanes_of_selector ON public.batch_lanes USING btree (selector_id);
CREATE INDEX leases_of_worker ON public.leases USING btree (worker_id);
CREATE INDEX live_batches ON public.batches USING btree (id) WHERE (finished_at IS NULL);
CREATE UNIQUE INDEX live_token_names ON public.tokens USING btree (name) WHERE (revoked_at IS NULL);
CREATE UNIQUE INDEX one_hold_a_device ON public.tasks USING btree (token_id, holder, ((request ->> 'device'::text))) WHERE ((holder IS NOT NULL) AND (finished_at IS NULL));
CREATE UNIQUE INDEX one_name_a_device ON public.devices USING btree (hardware_id) WHERE attached;
CREATE UNIQUE INDEX one_task_a_key ON public.tasks USING btree (token_id, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX queued_tasks_of_token ON public.tasks USING btree (token_id) WHERE (status = 'queued'::text);
CREATE INDEX ready_tasks ON public.tasks USING btree (selector_id, priority DESC, eligible_at, id) WHERE (queue_state = 'ready'::text);
CREATE INDEX recordings_of_task ON public.recordings USING btree (task_id);
CREATE INDEX settled_deliveries ON public.deliveries USING btree (created_at) WHERE (next_at IS NULL);
CREATE INDEX task_apps_by_digest ON public.task_apps USING btree (digest);
CREATE INDEX task_deadlines ON public.tasks USING btree (deadline) WHERE (deadline IS NOT NULL);
CREATE INDEX tasks_by_status ON public.tasks USING btree (status, id);
CREATE INDEX tasks_of_batch ON public.tasks USING btree (batch_id, status, id) WHERE (batch_id IS NOT NULL);
CREATE INDEX tasks_of_device ON public.tasks USING btree (device, id) WHERE (device IS NOT NULL);
CREATE INDEX tasks_of_selector ON public.tasks USING btree (selector_id) WHERE (selector_id IS NOT NULL);
CREATE INDEX unblanked_actions ON public.actions USING btree (expires_at) WHERE (request <> '{}'::jsonb);
CREATE TRIGGER append_only BEFORE UPDATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER audit_device AFTER UPDATE ON public.devices FOR EACH ROW WHEN ((public.availability(old.status) <> public.availability(new.status))) EXECUTE FUNCTION public.audit_device();
CREATE TRIGGER audit_events AFTER INSERT ON public.events REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.audit_events();
CREATE TRIGGER audit_new_device AFTER INSERT ON public.devices FOR EACH ROW EXECUTE FUNCTION public.audit_device();
CREATE TRIGGER track_lease AFTER INSERT OR DELETE ON public.leases FOR EACH ROW EXECUTE FUNCTION public.track_lease();
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_digest_fkey FOREIGN KEY (digest) REFERENCES public.app_files(digest);
ALTER TABLE ONLY public.apps
    ADD CONSTRAINT apps_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);
ALTER TABLE ONLY public.artifacts
    ADD CONSTRAINT artifacts_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.batch_lanes
    ADD CONSTRAINT batch_lanes_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES public.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.batch_lanes
    ADD CONSTRAINT batch_lanes_selector_id_fkey FOREIGN KEY (selector_id) REFERENCES public.selectors(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_fkey FOREIGN KEY (webhook) REFERENCES public.webhooks(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.device_selectors
    ADD CONSTRAINT device_selectors_device_fkey FOREIGN KEY (device) REFERENCES public.devices(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.device_selectors
    ADD CONSTRAINT device_selectors_selector_id_fkey FOREIGN KEY (selector_id) REFERENCES public.selectors(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_device_fkey FOREIGN KEY (device) REFERENCES public.devices(name);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);
ALTER TABLE ONLY public.task_apps
    ADD CONSTRAINT task_apps_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES public.batches(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_selector_id_fkey FOREIGN KEY (selector_id) REFERENCES public.selectors(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id);
