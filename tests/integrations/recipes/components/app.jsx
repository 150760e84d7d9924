// The same invoices and the same form in each library. The address says which.

import { Checkbox, FormControl, FormControlLabel, InputLabel, MenuItem, Select, TextField } from "@mui/material";
import { Autocomplete, Table, TableBody, TableCell, TableHead, TableRow, TableSortLabel } from "@mui/material";
import { DataGrid } from "@mui/x-data-grid";
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import * as ant from "antd";
import React from "react";
import { createRoot } from "react-dom/client";

const [library, size] = location.hash.slice(1).split("/");
const rows = Array.from({ length: Number(size) }, (_, n) => ({
  id: n,
  invoice: `RE-${16 + n}`,
  total: (1775 - n).toLocaleString("en", { minimumFractionDigits: 2 }),
  status: n === 1 ? "Paid" : "Open",
}));
const columns = ["Invoice", "Total", "Status"].map((name) => ({ headerName: name, field: name.toLowerCase() }));

const muiForm = (
  <form>
    <TextField label="Customer" defaultValue="Nordwind" required />
    <FormControl>
      <InputLabel id="state">State</InputLabel>
      <Select labelId="state" label="State" defaultValue={2}>
        <MenuItem value={1}>Open</MenuItem>
        <MenuItem value={2}>Paid</MenuItem>
      </Select>
    </FormControl>
    <Autocomplete options={["Porto"]} defaultValue="Porto" renderInput={(all) => <TextField {...all} label="City" />} />
    <FormControlLabel control={<Checkbox defaultChecked />} label="Urgent" />
  </form>
);

const pages = {
  "mui-grid": (
    <>
      <div style={{ height: 400 }}>
        <DataGrid rows={rows} columns={columns} checkboxSelection sortModel={[{ field: "total", sort: "desc" }]} />
      </div>
      {muiForm}
    </>
  ),
  "mui-table": (
    <Table stickyHeader>
      <TableHead>
        <TableRow>
          {columns.map(({ headerName }) => (
            <TableCell key={headerName}>
              <TableSortLabel active>{headerName}</TableSortLabel>
            </TableCell>
          ))}
        </TableRow>
      </TableHead>
      <TableBody>
        {rows.map((row) => (
          <TableRow key={row.id}>{columns.map(({ field }) => <TableCell key={field}>{row[field]}</TableCell>)}</TableRow>
        ))}
      </TableBody>
    </Table>
  ),
  antd: (
    <>
      <ant.Table
        rowKey="id"
        dataSource={rows}
        pagination={false}
        scroll={{ y: 300 }}
        rowSelection={{}}
        columns={columns.map(({ headerName, field }) => ({ title: headerName, dataIndex: field, sorter: true }))}
      />
      <ant.Form initialValues={{ customer: "Nordwind", state: 2, urgent: true }}>
        <ant.Form.Item label="Customer" name="customer" required>
          <ant.Input />
        </ant.Form.Item>
        <ant.Form.Item label="State" name="state">
          <ant.Select options={[{ value: 1, label: "Open" }, { value: 2, label: "Paid" }]} />
        </ant.Form.Item>
        <ant.Form.Item label="Urgent" name="urgent">
          <ant.Switch />
        </ant.Form.Item>
      </ant.Form>
      <ant.Descriptions items={[{ label: "City", children: "Porto" }, { label: "Country", children: "Portugal" }]} />
    </>
  ),
};

const root = document.body.appendChild(document.createElement("div"));
if (library === "ag-grid") {
  ModuleRegistry.registerModules([AllCommunityModule]);
  root.style.height = "400px";
  const [invoice, total, status] = columns;
  createGrid(root, {
    rowData: rows,
    rowSelection: { mode: "multiRow" },
    defaultColDef: { filter: true, floatingFilter: true },
    columnDefs: [{ ...invoice, pinned: "left" }, { headerName: "Payment", children: [{ ...total, sort: "desc" }, status] }],
  });
} else createRoot(root).render(pages[library]);
