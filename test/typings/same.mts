type IsSame<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** Compiles only if the value has exactly the expected type, which `any` has not. */
export declare function same<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: IsSame<Actual, Expected> extends true ? [] : [actual: Actual]
) => void;
