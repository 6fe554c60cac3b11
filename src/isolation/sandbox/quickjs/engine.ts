import release from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";

/** Node has it, but its types come only with the DOM's. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

/** The package's types describe its CommonJS build, in which this is one level down. */
const variant = release as unknown as QuickJSSyncVariant;

const pagesPerMb = 16;
const stackBytes = 1024 * 1024;

export interface Engine {
  readonly vm: QuickJSContext;
  /** Whether it has asked for memory that it could not have. */
  isExhausted(): boolean;
}

/** A new QuickJS in a memory of its own. That memory's size is the cap, since `setMemoryLimit` does not hold. */
export async function newEngine(memoryMb: number): Promise<Engine> {
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * pagesPerMb, maximum: memoryMb * pagesPerMb });
  const grow = wasmMemory.grow.bind(wasmMemory);
  let exhausted = false;
  // A failed `grow` is retried with a smaller size, so only the last attempt counts.
  wasmMemory.grow = (pages) => {
    exhausted = true;
    const before = grow(pages);
    exhausted = false;
    return before;
  };
  const runtime = (await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }))).newRuntime();
  runtime.setMaxStackSize(stackBytes);
  runtime.setInterruptHandler(() => exhausted);
  return { vm: runtime.newContext(), isExhausted: () => exhausted };
}
