-- A review file of format 1, which every later release must open. Never edit this.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE contents (
    upload INTEGER PRIMARY KEY REFERENCES uploads ON DELETE CASCADE, content BLOB);
INSERT INTO "contents" VALUES(2,X'77616974696E67');
CREATE TABLE doubts (
    sheet INTEGER REFERENCES sheets ON DELETE CASCADE, place INTEGER, key TEXT, confidence REAL,
    PRIMARY KEY (sheet, place));
INSERT INTO "doubts" VALUES(1,1,'(4, 2, 3, 4)',0.5);
CREATE TABLE manner (name TEXT, template BLOB, printed INTEGER);
INSERT INTO "manner" VALUES('page',NULL,1);
CREATE TABLE pictures (
    sheet INTEGER PRIMARY KEY REFERENCES sheets ON DELETE CASCADE, jpeg BLOB);
INSERT INTO "pictures" VALUES(1,X'FFD8FFE000104A46494600010100000100010000FFDB004300080606070605080707070909080A0C140D0C0B0B0C1912130F141D1A1F1E1D1A1C1C20242E2720222C231C1C2837292C30313434341F27393D38323C2E333432FFC0000B080008000801011100FFC40014000100000000000000000000000000000007FFC40014100100000000000000000000000000000000FFDA0008010100003F007F7FFFD9');
CREATE TABLE sheets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rank TEXT, troubled INTEGER, page TEXT, checked TEXT);
INSERT INTO "sheets" VALUES(1,'a.png',0,'{"file": "a.png", "page": 1, "text": "007 48", "error": null, "numbers": [{"text": "007", "confidence": 1.0, "review": false, "line": 0, "box": [0, 2, 3, 4], "alternatives": []}, {"text": "48", "confidence": 0.5, "review": true, "line": 0, "box": [4, 2, 3, 4], "alternatives": []}], "size": [8, 8], "turn": 0}','["(0, 2, 3, 4)"]');
CREATE TABLE uploads (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, done INTEGER);
INSERT INTO "uploads" VALUES(2,'b.png',0);
CREATE INDEX sheets_in_order ON sheets (rank, id, troubled);
CREATE INDEX doubts_in_order ON doubts (confidence, sheet, place);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('uploads',2);
INSERT INTO "sqlite_sequence" VALUES('sheets',1);
COMMIT;
