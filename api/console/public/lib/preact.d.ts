// Preact's own `h` takes any prop for any element. This one checks them as JSX would.

import type { Attributes, ComponentChildren, JSX, VNode } from "preact";

export { createContext, Fragment, render } from "preact";
export * from "preact/hooks";

type Elements = JSX.IntrinsicElements & { option: { defaultSelected?: boolean } };

type Props<Type> = Type extends keyof Elements
  ? Elements[Type] & { [data: `data-${string}`]: string }
  : Type extends (props: infer Own) => ComponentChildren
    ? Own & Attributes
    : never;

export function h<Type extends keyof Elements | ((props: never) => ComponentChildren)>(
  type: Type,
  props: Props<Type> | (Record<never, never> extends Props<Type> ? null : never),
  ...children: ComponentChildren[]
): VNode;
