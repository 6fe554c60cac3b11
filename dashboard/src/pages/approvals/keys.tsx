import { type ReactNode, useEffect, useEffectEvent } from "react";
import { toast } from "../../ui/toast.tsx";

/** Shortcuts are off for this long after a key that was part of some text. */
const typingMs = 1000;
/** `A` waits this long, in case it is the first letter of a word. */
const nextLetterMs = 300;

export function KeyHints({ mayDecide }: { mayDecide: boolean }): ReactNode {
  const deciding = { A: "approve", E: "edit", R: "reject", X: "select", "*": "all", "⇧A ⇧R": "decide selected" };
  return (
    <p className="keys">
      {Object.entries({ "/": "search", "J K": "move", ...(mayDecide && deciding) }).map(([keys, meaning]) => (
        <span key={keys}>
          {keys.split(" ").map((key) => (
            <kbd key={key}>{key}</kbd>
          ))}
          {meaning}
        </span>
      ))}
    </p>
  );
}

/**
 * J and K move the focus between the requests that wait. A, E, R and X press the control of that key in the request that
 * has the focus, if it is in view. Only the operator moves the focus from one request to another.
 */
export function useQueueKeys(queue?: { selectAll(): void }): void {
  const selectAll = useEffectEvent(() => queue?.selectAll());
  useEffect(() => {
    let typedAt = Number.NEGATIVE_INFINITY;
    const approving = new Set<ReturnType<typeof setTimeout>>();

    function onKey(event: KeyboardEvent): void {
      const { key, target, timeStamp, ctrlKey, metaKey, altKey } = event;
      if (ctrlKey || metaKey || altKey || !(target instanceof HTMLElement)) return;
      const card = target.closest<HTMLElement>(".request");
      const isTyping = timeStamp - typedAt < typingMs;
      const isInField = target.matches("input:not([type=checkbox]), textarea, select");
      const isInFilters = target.closest("search") !== null;
      if (document.querySelector("dialog[open]")) {
        if (key.length === 1) typedAt = timeStamp;
      } else if (
        isInFilters &&
        ((key === "Enter" && target.matches("input")) || (key === "*" && !target.matches("[type=search]")))
      ) {
        event.preventDefault();
        document.querySelector("main")?.focus({ preventScroll: true });
        typedAt = Number.NEGATIVE_INFINITY;
        if (key === "*") selectAll();
      } else if (key.length > 1) {
        if (key === "Escape" && !isInField && !target.closest("form")) pageControl(key)?.click();
      } else if (isInField) typedAt = timeStamp;
      else if (!isTyping && approving.size === 0 && pressPageKey(event)) event.preventDefault();
      else if (key === "j" || key === "k") {
        if (!isTyping) move(card, key === "j");
      } else if (isTyping || !"aerx ".includes(key) || (approving.size > 0 && key !== "a")) {
        // Text with no field to go to. It must not decide anything, now or after a pause.
        typedAt = timeStamp;
        for (const timer of approving) clearTimeout(timer);
        approving.clear();
        if (card && !isTyping) target.blur();
      } else if (card && key !== " " && !event.repeat) {
        event.preventDefault();
        press(card, key);
      }
    }

    /** These keys decide nothing by themselves: at most they open the confirmation. */
    function pressPageKey({ key, shiftKey }: KeyboardEvent): boolean {
      const control = pageControl(key === "/" ? key : shiftKey && /^[AR]$/.test(key) ? `Shift+${key}` : "");
      if (key === "*") selectAll();
      else if (key === "/") control?.focus();
      else control?.click();
      return key === "*" || control !== null;
    }

    function press(card: HTMLElement, key: string): void {
      const control = card.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`);
      if (!control) return;
      if (key === "x") control.click();
      else if (!isInView(card, control))
        toast(new Error("The chosen request is not in full view, so nothing was done."));
      else if (key !== "a" || !control.matches("button")) control.click();
      else {
        const timer = setTimeout(() => {
          approving.delete(timer);
          control.click();
        }, nextLetterMs);
        approving.add(timer);
      }
    }

    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function pageControl(shortcut: string): HTMLElement | null {
  return document.querySelector(`[aria-keyshortcuts="${shortcut}"]`);
}

function move(from: HTMLElement | null, isDown: boolean): void {
  const cards = [...document.querySelectorAll<HTMLElement>(".request")].filter(
    (card) => card === from || !card.matches(".decided"),
  );
  const next = cards[from ? cards.indexOf(from) + (isDown ? 1 : -1) : 0];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
}

/** From the card's top to the control, or as much of that as the window can hold. */
function isInView(card: HTMLElement, control: HTMLElement): boolean {
  const { top, bottom } = control.getBoundingClientRect();
  const highest = card.offsetHeight > innerHeight ? top : card.getBoundingClientRect().top;
  const lowest = document.querySelector(".selection-bar")?.getBoundingClientRect().top ?? innerHeight;
  return highest > -1 && bottom < lowest + 1;
}
