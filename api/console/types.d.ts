// What JSDoc cannot say well. The module "api" is generated from openapi.json by scripts/check-console.sh.

import type { paths } from "api";
import type { ComponentChildren } from "preact";

type Method = "get" | "put" | "post" | "patch" | "delete";

/** A method and a path of the document, such as `GET /v1/tasks/{id}`. */
export type Route = {
  [P in keyof paths]: {
    [M in Method]-?: paths[P][M] extends { responses: unknown } ? `${Uppercase<M>} ${P}` : never;
  }[Method];
}[keyof paths];

type Operation<R> = R extends `${infer M} ${infer P extends keyof paths}` ? paths[P][Lowercase<M> & Method] : never;
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;

export type Options<R> = (Operation<R> extends { parameters: infer Given } ? Given : never) &
  (Operation<R> extends { requestBody: infer Sent } ? { body: Json<Sent> } : { body?: never }) & {
    signal?: AbortSignal;
  };

export type Reply<R> = Operation<R> extends { responses: infer All } ? Json<All[keyof All & (200 | 201 | 204)]> : never;

/** What a route lists. */
export type Item<R> = Reply<R> extends { items: (infer T)[] } ? T : never;

/** Text is always text: nothing here is parsed as markup. */
export type Children = ComponentChildren;

/** The props of a component that takes children. */
export type Parent<Props = unknown> = Props & { children?: Children };

/** What the router gives a page: the `:id` of its path, and the URL's query. */
export type PageProps = { id: string; query: URLSearchParams };

/** Reads again at once, and settles when the result is shown. */
export type Refresh = () => Promise<void>;

/** Until its first load has ended, it has neither `data` nor `error`. */
export type Resource<T> = { data?: T; error?: unknown; refresh: Refresh };
