// All cases in one process, so that they share a browser.

import "./cases/both.js";
import "./cases/picture.js";
import "./cases/page.js";
import "./cases/figures.js";
import "./cases/time.js";
