@echo off
"%~dp0order.cmd" items
