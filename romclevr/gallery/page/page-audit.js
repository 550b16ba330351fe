"use strict";
async function auditPage() {}
