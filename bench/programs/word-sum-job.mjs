import { defineJob } from 'spillway';
import wordCount from './word-count-job.mjs';

export default defineJob({ ...wordCount, combine: 'sum' });
