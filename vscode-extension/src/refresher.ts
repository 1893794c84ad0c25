const PAUSE_MS = 150;

/** Runs a view's refresh when typing pauses, and never twice at once. */
export class Refresher {
  private timer: NodeJS.Timeout | undefined;
  private deadline: NodeJS.Timeout | undefined;
  private last = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly refresh: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  readonly soon = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.now(), PAUSE_MS);
  };

  /** For news that comes in a steady stream, and would put `soon` off until its end. */
  readonly within = (): void => {
    this.deadline ??= setTimeout(() => {
      this.deadline = undefined;
      void this.now();
    }, PAUSE_MS);
  };

  now(): Promise<void> {
    if (!this.isQueued) {
      this.isQueued = true;
      this.last = this.last
        .then(() => {
          this.isQueued = false;
          return this.refresh();
        })
        .catch(this.onError);
    }
    return this.last;
  }
}
