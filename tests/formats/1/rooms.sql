BEGIN TRANSACTION;
CREATE TABLE answers (room TEXT, id TEXT, news TEXT, at REAL, UNIQUE (room, id));
CREATE TABLE listeners (room TEXT PRIMARY KEY, audience TEXT, head TEXT);
INSERT INTO "listeners" VALUES('family','shared','4e559219a271827904fcd831be1337d1106c4b5b');
INSERT INTO "listeners" VALUES('hub','owner','083d1234ad0f9fb78ab551ec65a2ea2364f71de8');
INSERT INTO "listeners" VALUES('kitchen','owner','30bdf57eb4e0057748df843ba1202c4ff7170632');
CREATE TABLE marks (
        talk TEXT, kind TEXT, mark TEXT, PRIMARY KEY (talk, kind, mark)
    ) WITHOUT ROWID;
CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT, name TEXT, key TEXT, uid TEXT,
        text TEXT, private INT, at REAL, state TEXT DEFAULT 'waiting', attempts INT DEFAULT 0,
        next_try REAL DEFAULT 0, failure TEXT DEFAULT '', UNIQUE (room, key)
    );
INSERT INTO "outbox" VALUES(1,'hub','hub','m3273a9f6e07','m3273a9f6e07','',1,1772528400.0,'dropped',0,0.0,'');
CREATE TABLE seen (
        room TEXT, id TEXT, signature TEXT, path TEXT, owed INT, PRIMARY KEY (room, id)
    );
INSERT INTO "seen" VALUES('hub','node:Areas/Home.md','{"name":"Home","room":"kitchen","node":"Areas/Home.md"}','Areas/Home.md',0);
INSERT INTO "seen" VALUES('hub','node:Projects/Kitchen refit.md','{"name":"Kitchen refit","stands":"Waiting for tiles","node":"Projects/Kitchen refit.md"}','Projects/Kitchen refit.md',0);
INSERT INTO "seen" VALUES('family','node:Areas/Home.md','{"name":"Home","room":"kitchen","node":"Areas/Home.md"}','Areas/Home.md',0);
INSERT INTO "seen" VALUES('family','node:Projects/Kitchen refit.md','{"name":"Kitchen refit","stands":"Waiting for tiles","node":"Projects/Kitchen refit.md"}','Projects/Kitchen refit.md',0);
INSERT INTO "seen" VALUES('hub','task:u835691a479b','{"id":"T-01","title":"Order the tiles","state":"open","owner":"me","node":"Projects/Kitchen refit.md","asker":"kitchen"}','Tasks/T-01.md',0);
INSERT INTO "seen" VALUES('hub','task:u5b87d43eca7','{"id":"T-02","title":"Pay the water bill","state":"open","owner":"me"}','Tasks/T-02.md',0);
INSERT INTO "seen" VALUES('kitchen','node:Areas/Home.md','{"name":"Home","room":"kitchen","node":"Areas/Home.md"}','Areas/Home.md',0);
INSERT INTO "seen" VALUES('kitchen','task:u835691a479b','{"id":"T-01","title":"Order the tiles","state":"waiting","owner":"me","node":"Projects/Kitchen refit.md","action":"Pay the deposit","asker":"kitchen"}','Tasks/T-01.md',0);
INSERT INTO "seen" VALUES('kitchen','run:r5b3b210386','{"title":"Compare the quotes","state":"running","room":"kitchen","asker":"kitchen"}','Runs/2026-03-03 Compare the quotes r5b3b210386.md',0);
INSERT INTO "seen" VALUES('kitchen','decision:de36da703a5','{"title":"Which tiles?","state":"open","room":"kitchen","options":"Slate / Cork"}','Decisions/2026-03-03 Which tiles de36da703a5.md',0);
INSERT INTO "seen" VALUES('kitchen','draft:dbf648e94f0','{"title":"Letter to the tiler","state":"open","room":"kitchen"}','Drafts/2026-03-03 Letter to the tiler dbf648e94f0.md',0);
INSERT INTO "seen" VALUES('kitchen','node:Projects/Kitchen refit.md','{"name":"Kitchen refit","stands":"Waiting for tiles","node":"Projects/Kitchen refit.md"}','Projects/Kitchen refit.md',0);
CREATE TABLE spool (
        id TEXT UNIQUE, room TEXT, speaker TEXT, text TEXT, at REAL, private INT,
        outcome TEXT, digested INT DEFAULT 0
    );
INSERT INTO "spool" VALUES('kitchen/m1','kitchen','assistant','[blocked] The tiler wants a deposit first',1772528400.0,1,'{"markers": ["blocked"], "closed": [], "suggested": [], "decisions": [], "runs": [], "keys": ["m3273a9f6e07"], "held": null}',0);
CREATE TABLE talks (talk TEXT PRIMARY KEY, place TEXT, at REAL);
CREATE TABLE told (
        room TEXT, key TEXT, part INT, text TEXT, private INT, at REAL, UNIQUE (room, key, part)
    );
CREATE INDEX marks_anywhere ON marks (mark);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',1);
COMMIT;
