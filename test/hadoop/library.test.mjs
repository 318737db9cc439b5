// These share a process, since tap takes longer to start one than they take to run. Each also runs alone.
import './writables.mjs';
import './sequence.mjs';
import './sequence-damage.mjs';
import './sequence-jobs.mjs';
