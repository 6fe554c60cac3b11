import {
  type ComponentProps,
  cloneElement,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  use,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { ApiError } from "../api/client.ts";
import { errorsOf, FormErrors, isUnder } from "./field-errors.ts";
import { Text } from "./text.tsx";

/** Gives the text of a form's field by its name: empty if there is none, and `on` for a ticked box. */
export type FieldReader = (name: string) => string;

interface FormProps {
  onSubmit: (field: FieldReader) => void;
  onChange?: () => void;
  /** Why it was refused. Each field shows its part, and a `Problem` inside shows it only if some part has no field. */
  error?: Error | null;
  children: ReactNode;
}

/** Ctrl+Enter submits it from a text area too. */
export function Form({ onSubmit, onChange, error, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [placed, setPlaced] = useState<Error>();
  useLayoutEffect(() => {
    if (!(error instanceof ApiError)) return;
    const fields = [...(form.current?.querySelectorAll<HTMLElement>("[data-path]") ?? [])];
    const hasField = (path: string): boolean => fields.some(({ dataset }) => isUnder(path, dataset.path ?? ""));
    const paths = Object.keys(error.detail);
    if (paths.length > 0 && paths.every(hasField)) setPlaced(error);
    form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);
  const onKeyDown = (event: KeyboardEvent<HTMLFormElement>): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
  };
  return (
    <form
      ref={form}
      className="stack"
      onChange={onChange}
      onKeyDown={onKeyDown}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        onSubmit((name) => String(data.get(name) ?? ""));
      }}
    >
      <FormErrors value={{ detail: error instanceof ApiError ? error.detail : {}, placed }}>{children}</FormErrors>
    </form>
  );
}

interface FieldProps {
  label: ReactNode;
  hint?: string;
  /** What the gateway calls it in an error. Default: the control's name. */
  path?: string;
  children: ReactElement<ComponentProps<"input">>;
}

export function Field({ label, hint, children, path = children.props.name }: FieldProps): ReactNode {
  const id = useId();
  const { detail } = use(FormErrors);
  const errors = path === undefined ? [] : errorsOf(path, detail);
  return (
    <div className="field" data-path={path}>
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": `${id}-hint`, "aria-invalid": errors.length > 0 })}
      <small id={`${id}-hint`}>
        {errors.length > 0 ? (
          <span className="error" role="alert">
            <Text>{errors.join("\n")}</Text>
          </span>
        ) : (
          hint && <Text>{hint}</Text>
        )}
      </small>
    </div>
  );
}

export function Check({
  label,
  hint,
  ...input
}: { label: string; hint?: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

interface SelectProps extends ComponentProps<"select"> {
  /** Values, or each with its title. */
  options: readonly (string | readonly [value: string, title: string])[];
  /** The title of choosing none. */
  blank?: string;
}

export function Select({ options, blank, ...select }: SelectProps): ReactNode {
  return (
    <select {...select}>
      {blank && <option value="">{blank}</option>}
      {options.map((option) => {
        const [value, title] = typeof option === "string" ? [option, option] : option;
        return (
          <option key={value} value={value}>
            {title}
          </option>
        );
      })}
    </select>
  );
}

export function Submit({
  of,
  isDanger,
  isSecondary,
  children,
}: {
  of: { isPending: boolean };
  isDanger?: boolean;
  isSecondary?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      type="submit"
      className={isDanger ? "danger" : isSecondary ? undefined : "primary"}
      disabled={of.isPending}
      aria-busy={of.isPending}
    >
      {children}
    </button>
  );
}

/** A form's last row: its own button, and Cancel. */
export function Buttons({ onCancel, children }: { onCancel: () => void; children: ReactNode }): ReactNode {
  return (
    <div className="row buttons">
      {children}
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </div>
  );
}

/** The lines of a text area that hold anything. */
export function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
