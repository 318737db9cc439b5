#!/usr/bin/env node
import { loadCommand } from './compiled.js';

void loadCommand().main(process.argv.slice(2));
