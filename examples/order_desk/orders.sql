CREATE TABLE products (
    sku TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    price_yen INTEGER NOT NULL,
    stock INTEGER NOT NULL
);

CREATE TABLE orders (
    id TEXT PRIMARY KEY COLLATE NOCASE,
    customer TEXT NOT NULL,
    sku TEXT NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,
    status TEXT NOT NULL,
    city TEXT NOT NULL,
    ordered_on TEXT NOT NULL
);

INSERT INTO products VALUES
    ('LAMP-1', 'Desk lamp', 4800, 26),
    ('CHAIR-4', 'Office chair', 23000, 7),
    ('PAPER-9', 'Printer paper', 650, 0);

INSERT INTO orders VALUES
    ('A1001', 'Harbour Books', 'LAMP-1', 2, 'delivered', 'Kobe', date('now', '-45 days')),
    ('A1002', 'みどり食堂', 'CHAIR-4', 6, 'shipped', 'Sendai', date('now', '-32 days')),
    ('A1003', 'Harbour Books', 'PAPER-9', 40, 'delivered', 'Kobe', date('now', '-31 days')),
    ('A1004', 'North Clinic', 'CHAIR-4', 1, 'shipped', 'Sapporo', date('now', '-6 days')),
    ('A1005', 'Harbour Books', 'LAMP-1', 3, 'processing', 'Kobe', date('now', '-2 days')),
    ('A1006', 'みどり食堂', 'PAPER-9', 10, 'processing', 'Sendai', date('now'));
