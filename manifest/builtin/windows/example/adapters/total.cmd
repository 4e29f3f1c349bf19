@echo off
"%~dp0order.cmd" total
